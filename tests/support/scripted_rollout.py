"""An API server on loopback with one Deployment, `web`, whose rollout a test writes."""

import json
import queue
from contextlib import contextmanager, suppress
from functools import partial

from support.servers import Reply, Server

_KINDS = ("deployments", "replicasets")
_OF_PODS = ("pods", "events")
_ROOT = "/apis/apps/v1/namespaces/shop"


class ScriptedRollout:
    """It starts settled, with 2 pods of v1. Each change ends a watch's request, in good order."""

    def __init__(self, server, kubeconfig):
        self.server, self.kubeconfig = server, kubeconfig
        self._objects = {kind: {} for kind in _KINDS + _OF_PODS}
        self._replies = {kind: queue.Queue() for kind in _KINDS + _OF_PODS}
        self._listed = set()
        self._version = 0
        self.deployment(1, updated=2, reason="NewReplicaSetAvailable")
        self.replica_set(1, 2, 2)

        server.routes |= {"/version": b"{}", "/api": _json({"items": []})}
        server.serve(f"{_ROOT}/deployments/web", lambda _: _json(self._web))
        self._serve(_KINDS)

    def serve_pods(self):
        self._serve(_KINDS + _OF_PODS)

    def is_watched(self):
        watched = {r.path for r in self.server.requests if "watch=" in r.query}
        return len(watched) == len(self._served)

    def deployment(
        self, revision, *, updated, reason, about=None, paused=False, at=None, available=2
    ):
        message = f'ReplicaSet "web-{about or revision}"'
        progress = {
            "type": "Progressing",
            "reason": reason,
            "message": message,
            "lastUpdateTime": at,
        }
        self._web = {
            "metadata": self._metadata("web", revision) | {"generation": 1},
            "spec": {
                "replicas": 2,
                "paused": paused,
                "selector": {"matchLabels": {"app": "web"}},
                "template": {"spec": {"containers": []}},
            },
            "status": {
                "observedGeneration": 1,
                "replicas": 2,
                "availableReplicas": available,
                "updatedReplicas": updated,
                "conditions": [progress],
            },
        }
        self._store("deployments", self._web)

    def replica_set(self, revision, desired, available, image=None):
        owner = {"ownerReferences": [{"uid": "web"}]}
        template = {"spec": {"containers": [{"image": image or f"example.test/app:v{revision}"}]}}
        item = {
            "metadata": self._metadata(f"web-{revision}", revision) | owner,
            "spec": {"replicas": desired, "template": template},
            "status": {"readyReplicas": available, "availableReplicas": available},
        }
        self._store("replicasets", item)

    def pod(self, revision, *, ready, restarts=0, state=None, last=None):
        """The one pod of that revision that is shown."""
        owner = {"ownerReferences": [{"name": f"web-{revision}"}]}
        container = {"name": "app", "image": f"app:v{revision}", "restartCount": restarts}
        container |= {"state": state or {"running": {}}, "lastState": last or {}}
        status = {
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "containerStatuses": [container],
        }
        metadata = self._metadata(f"web-{revision}-a", revision) | owner
        self._store("pods", {"metadata": metadata, "status": status})

    def delete(self):
        self.reply("deployments", _json({"type": "DELETED", "object": self._web}) + b"\n")

    def reply(self, kind, reply):
        """For the next request of that kind's watch."""
        self._replies[kind].put(reply)

    def expire(self, kind):
        """Until the next list, changes reach no watch."""
        self._listed.discard(kind)
        self.reply(kind, Reply(status=410))

    def _serve(self, kinds):
        self._served = kinds
        served = [
            {"resource": kind, "singularResource": kind[:-1], "scope": "Namespaced", "verbs": []}
            for kind in kinds
        ]
        apps = {"metadata": {"name": "apps"}, "versions": [{"version": "v1", "resources": served}]}
        self.server.serve("/apis", _json({"items": [apps]}))
        for kind in kinds:
            self.server.serve(f"{_ROOT}/{kind}", partial(self._answer, kind))

    def _metadata(self, name, revision):
        self._version += 1
        annotations = {"deployment.kubernetes.io/revision": str(revision)}
        version = str(self._version)
        return {"name": name, "uid": name, "resourceVersion": version, "annotations": annotations}

    def _store(self, kind, item):
        self._objects[kind][item["metadata"]["name"]] = item
        if kind in self._listed:
            self.reply(kind, _json({"type": "MODIFIED", "object": item}) + b"\n")

    def _answer(self, kind, request):
        if "watch=" in request.query:
            with suppress(queue.Empty):
                return self._replies[kind].get(timeout=5)
            return b""
        self._listed.add(kind)
        items = list(self._objects[kind].values())
        return _json({"metadata": {"resourceVersion": str(self._version)}, "items": items})


@contextmanager
def scripted_rollout(folder):
    with Server() as server:
        config = {
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock", "namespace": "shop"}}],
            "clusters": [{"name": "mock", "cluster": {"server": server.url}}],
        }
        (folder / "kubeconfig").write_bytes(_json(config))
        yield ScriptedRollout(server, folder / "kubeconfig")


def _json(document):
    return json.dumps(document).encode()
