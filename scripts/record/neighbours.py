"""Everyone in the recording but the operator: a user, a policy engine and a monitoring agent."""

import contextlib
import sys
import time

from api import CACHES, CONFIGMAPS, GROUP, NAMESPACE, ApiError, Client, Json, every

# Each Cache, with the operator's bug that it sets off.
BUGS = {
    "sessions": "status-timestamp",
    "carts": "none",  # The policy engine fights over its settings.
    "prices": "compares-with-defaulted",
    "search": "invalid-child",
    "images": "none",  # The monitoring agent keeps touching its settings.
    "stock": "polls",
    "logins": "new-password",
    "offers": "none",  # The user keeps editing it, which is healthy.
}

user = Client("dana", "kubectl/v1.34.3")
policy = Client("system:serviceaccount:policy:enforcer", "enforcer/v2.1.0")
monitor = Client("system:serviceaccount:monitoring:prober", "prober/v0.9.0")


def install() -> None:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    spec = {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"plural": "caches", "kind": "Cache"},
        "versions": [{**version, "subresources": {"status": {}}}],
    }
    definition = {"metadata": {"name": f"caches.{GROUP}"}, "spec": spec}
    user.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    user.send("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
    while user.get(CACHES) is None:
        time.sleep(0.5)


def enforce(settings: Json) -> None:
    if settings["metadata"]["name"] == "carts-settings" and settings["data"]["eviction"] != "ttl":
        time.sleep(1.5)
        policy.send("PATCH", f"{CONFIGMAPS}/carts-settings", {"data": {"eviction": "ttl"}})


def probe(beat: int) -> None:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    patch = {"metadata": {"annotations": {"monitoring.example.com/probed-at": stamp}}}
    # Like real agents, it misses a beat now and then.
    if beat % 7:
        with contextlib.suppress(ApiError):
            monitor.send("PATCH", f"{CONFIGMAPS}/images-settings", patch)


def edit(beat: int) -> None:
    user.send("PATCH", f"{CACHES}/offers", {"spec": {"size": f"{64 + beat}Mi"}})


def act(seconds: float) -> None:
    for name, bug in BUGS.items():
        cache = {"apiVersion": f"{GROUP}/v1", "kind": "Cache", "metadata": {"name": name}}
        user.send("POST", CACHES, {**cache, "spec": {"bug": bug, "size": "64Mi"}})
        time.sleep(0.3)
    policy.watch(CONFIGMAPS, enforce)
    every(4, probe)
    every(5.5, edit)
    time.sleep(seconds)


if __name__ == "__main__":
    if sys.argv[1] == "install":
        install()
    else:
        act(float(sys.argv[2]))
