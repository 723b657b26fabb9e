"""Stands in for the kubelet's /containerLogs endpoint, behind a real API server.

A test appends lines of the form `RFC3339-TIME text` to ROOT/NAMESPACE/POD/CONTAINER/N.log, where
N counts restarts. As with the kubelet, a followed stream stays with the start of the container
that it began on, and ends with it. Files beside the logs steer the stand-in:

    N.exited    start N has ended, although no later one has begun
    backoff     the container waits to start again, so its last start is also the previous one
    cut         holds a number; the next followed stream breaks after that many bytes
    refuse      holds a message; requests fail with it
"""

import argparse
import ssl
import time
from datetime import datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

POLL_SECONDS = 0.02


class LogEndpoint(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    root: Path

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        _, _, namespace, pod, container = url.path.split("/")
        folder = self.root / namespace / pod / container
        starts = sorted(int(log.stem) for log in folder.glob("*.log"))
        subject = f'container "{container}" in pod "{pod}"'
        if (folder / "refuse").exists():
            self.refuse(HTTPStatus.INTERNAL_SERVER_ERROR, (folder / "refuse").read_text())
        elif not starts:
            self.refuse(HTTPStatus.BAD_REQUEST, f"{subject} is waiting to start: ContainerCreating")
        elif query.get("previous") != "true" or (folder / "backoff").exists():
            self.send_log(folder, starts[-1], query)
        elif len(starts) > 1:
            self.send_log(folder, starts[-2], query)
        else:
            self.refuse(HTTPStatus.BAD_REQUEST, f"previous terminated {subject} not found")

    def refuse(self, status: HTTPStatus, message: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(message.encode())))
        self.end_headers()
        self.wfile.write(message.encode())

    def send_log(self, folder: Path, start: int, query: dict[str, str]) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        follow = query.get("follow") == "true"
        budget = take_cut(folder) if follow else None
        ends = [folder / f"{start}.exited", folder / f"{start + 1}.log"]
        with (folder / f"{start}.log").open("rb") as log:
            while True:
                ended = not follow or any(end.exists() for end in ends)
                data = b"".join(render(line, query) for line in log.readlines())
                if budget is not None and len(data) >= budget:
                    self.send_chunk(data[:budget])
                    self.close_connection = True
                    return
                if budget is not None:
                    budget -= len(data)
                if data:
                    self.send_chunk(data)
                if ended:
                    self.send_chunk(b"")
                    return
                time.sleep(POLL_SECONDS)

    def send_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


def take_cut(folder: Path) -> int | None:
    cut = folder / "cut"
    if not cut.exists():
        return None
    budget = int(cut.read_text())
    cut.unlink()
    return budget


def render(line: bytes, query: dict[str, str]) -> bytes:
    stamp, _, text = line.partition(b" ")
    since = query.get("sinceTime")
    if since and datetime.fromisoformat(stamp.decode()) < datetime.fromisoformat(since):
        return b""
    return line if query.get("timestamps") == "true" else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--cert", required=True)
    parser.add_argument("--key", required=True)
    parser.add_argument("root", type=Path)
    args = parser.parse_args()
    LogEndpoint.root = args.root
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(args.cert, args.key)
    server = ThreadingHTTPServer(("127.0.0.1", args.port), LogEndpoint)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
