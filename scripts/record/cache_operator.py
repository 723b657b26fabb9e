"""A small operator with a bug for each value of a Cache's `spec.bug`.

It queues work as controller-runtime does and logs in zap's JSON. Every successful pass logs the
same words, so that only timing and the audit log can tell the causes apart.
"""

import base64
import json
import sys
import time
import uuid
from datetime import UTC, datetime
from threading import Event, Lock, Thread

from api import (
    CACHES,
    CONFIGMAPS,
    DEPLOYMENTS,
    EVENTS,
    GROUP,
    LEASES,
    NAMESPACE,
    SECRETS,
    ApiError,
    Client,
    Json,
    every,
)

client = Client("system:serviceaccount:shop:cache-operator", "cache-operator/v1.0.0")
output = Lock()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def log(level: str, message: str, keys: Json) -> None:
    with output:
        record = {"level": level, "ts": now(), "msg": message, **keys}
        print(json.dumps(record, separators=(",", ":")), flush=True)


def ensure(cache: Json, collection: str, suffix: str, field: str, desired: Json) -> bool:
    """Makes a child's `field` equal to `desired`, and says whether that took a write."""
    owner = cache["metadata"]
    name = f"{owner['name']}-{suffix}"
    live = client.get(f"{collection}/{name}")
    if live is None:
        reference = {key: cache[key] for key in ("apiVersion", "kind")}
        reference |= {"name": owner["name"], "uid": owner["uid"], "controller": True}
        metadata = {"name": name, "ownerReferences": [reference]}
        client.send("POST", collection, {"metadata": metadata, field: desired})
    elif live[field] != desired:
        client.send("PUT", f"{collection}/{name}", {**live, field: desired})
    else:
        return False
    return True


def deployment_spec(name: str, replicas: int) -> Json:
    labels = {"app": name}
    pod = {"containers": [{"name": "cache", "image": "cache:7"}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    return {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}


def reconcile(name: str) -> float | None:
    """One pass. Returns the seconds after which to run again."""
    cache = client.get(f"{CACHES}/{name}")
    if cache is None:
        return None
    bug = cache["spec"]["bug"]
    ready = {"type": "Ready", "status": "True", "reason": "Serving"}
    requeue_after = None
    ensure(
        cache, CONFIGMAPS, "settings", "data", {"eviction": "lru", "size": cache["spec"]["size"]}
    )
    match bug:
        case "status-timestamp":
            time.sleep(1.2)
            ready["lastHeartbeatTime"] = now()
        case "new-password":
            time.sleep(1.5)
            password = base64.b64encode(f"made-up-{uuid.uuid4()}".encode()).decode()
            ensure(cache, SECRETS, "auth", "data", {"login": password})
        case "compares-with-defaulted":
            if ensure(cache, DEPLOYMENTS, "server", "spec", deployment_spec(name, 1)):
                requeue_after = 6.0
        case "invalid-child":
            ensure(cache, DEPLOYMENTS, "server", "spec", deployment_spec(name, -1))
        case "polls":
            client.send("PATCH", f"{CACHES}/{name}?dryRun=All", {"spec": {"size": now()}})
            requeue_after = 5.0
    status = {"observedGeneration": cache["metadata"]["generation"], "conditions": [ready]}
    if bug == "polls" or cache.get("status") != status:
        client.send("PUT", f"{CACHES}/{name}/status", {**cache, "status": status})
    return requeue_after


def work(name: str, changed: Event) -> None:
    """Runs a pass after each watch event, requeue or error, with backoff on errors."""
    failures, delay = 0, None
    while True:
        changed.wait(delay)
        changed.clear()
        keys = {"controller": "cache", "controllerGroup": GROUP, "controllerKind": "Cache"}
        keys |= {"namespace": NAMESPACE, "name": name, "reconcileID": str(uuid.uuid4())}
        log("info", "Syncing cache", keys)
        try:
            delay = reconcile(name)
            failures = 0
            log("info", "Cache synced", keys)
        except ApiError as error:
            log("error", "Reconciler error", {**keys, "error": str(error)})
            event = {"metadata": {"generateName": f"{name}."}, "reason": "SyncFailed"}
            involved = {"kind": "Cache", "namespace": NAMESPACE, "name": name}
            client.send("POST", EVENTS, {**event, "involvedObject": involved})
            failures, delay = failures + 1, 0.05 * 2**failures


def main() -> None:
    workers: dict[str, Event] = {}
    queue = Lock()

    def enqueue(item: Json) -> None:
        name = item["metadata"].get("ownerReferences", [item["metadata"]])[0]["name"]
        with queue:
            if name not in workers:
                workers[name] = Event()
                Thread(target=work, args=(name, workers[name]), daemon=True).start()
            workers[name].set()

    client.send("POST", LEASES, {"metadata": {"name": "cache-operator"}})
    renewal = f"{LEASES}/cache-operator"
    every(2, lambda _: client.send("PATCH", renewal, {"spec": {"renewTime": now()}}))
    log("info", "Starting workers", {"controller": "cache"})
    for collection in (CACHES, CONFIGMAPS, SECRETS, DEPLOYMENTS):
        client.watch(collection, enqueue)
    time.sleep(float(sys.argv[1]))


if __name__ == "__main__":
    main()
