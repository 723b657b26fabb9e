"""The few Kubernetes API calls that the recorded programs need."""

import json
import os
import time
from collections.abc import Callable
from threading import Thread
from typing import Any

import requests

Json = dict[str, Any]

NAMESPACE = "shop"
GROUP = "demo.example.com"
CACHES = f"/apis/{GROUP}/v1/namespaces/{NAMESPACE}/caches"
CONFIGMAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
SECRETS = f"/api/v1/namespaces/{NAMESPACE}/secrets"
EVENTS = f"/api/v1/namespaces/{NAMESPACE}/events"
DEPLOYMENTS = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"


class ApiError(Exception):
    """The API server refused a request."""


class Client:
    """Acts as `user`, by impersonation, on the server that the environment names."""

    def __init__(self, user: str, agent: str) -> None:
        self.headers = {
            "Authorization": f"Bearer {os.environ['RECORD_TOKEN']}",
            "Impersonate-User": user,
            "Impersonate-Group": "system:masters",
            "User-Agent": agent,
        }

    def request(self, method: str, path: str, body: Json | None = None) -> requests.Response:
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return requests.request(
            method,
            os.environ["RECORD_SERVER"] + path,
            json=body,
            headers={**self.headers, "Content-Type": media},
            verify=os.environ["RECORD_CA"],
            stream=True,
            timeout=600,
        )

    def send(self, method: str, path: str, body: Json) -> Json:
        response = self.request(method, path, body)
        answer: Json = response.json()
        if not response.ok:
            raise ApiError(answer["message"])
        return answer

    def get(self, path: str) -> Json | None:
        response = self.request("GET", path)
        return response.json() if response.ok else None

    def watch(self, path: str, on_event: Callable[[Json], None]) -> None:
        def follow() -> None:
            for line in self.request("GET", f"{path}?watch=1&resourceVersion=0").iter_lines(
                chunk_size=None
            ):
                on_event(json.loads(line)["object"])

        Thread(target=follow, daemon=True).start()


def every(seconds: float, action: Callable[[int], object]) -> None:
    """Calls `action` with 1, 2, 3... on a fixed schedule, in the background."""

    def tick() -> None:
        start, beat = time.monotonic(), 0
        while True:
            beat += 1
            time.sleep(max(0.0, start + beat * seconds - time.monotonic()))
            action(beat)

    Thread(target=tick, daemon=True).start()
