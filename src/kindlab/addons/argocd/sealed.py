"""An API server and Argo CD's controllers, in a container that has no network and no mount.

Whatever host a manifest names, it cannot be reached from there. The container ends with its
input, so it never outlives kindlab, however that is stopped.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_fixed

from kindlab.cluster import terminal_image
from kindlab.errors import EnvironmentFailure
from kindlab.host import locks, process, signals
from kindlab.host.dialogue import Dialogue
from kindlab.host.engine import Engine, survey
from kindlab.supply import node_programs
from kindlab.supply.cache import fingerprint
from kindlab.supply.supplier import Supplier

Manifest = dict[str, Any]
START = Path(__file__).with_name("sealed.sh")
# Neither a repo server nor Redis listens at port 1. Permissions are decided without them.
APPLICATION_SETS = "argocd-applicationset-controller --argocd-repo-server=127.0.0.1:1"
APPLICATIONS = (
    "argocd-application-controller --repo-server=127.0.0.1:1 --redis=127.0.0.1:1"
    " --repo-error-grace-period-seconds=0 --status-processors=50"
)
_PROGRAMS = ("etcd", "kube-apiserver", "kubectl")
_SECONDS = 120
_CONFINED = (
    *("--network=none", "--user=999:999", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
    *("--read-only", "--tmpfs=/tmp:mode=1777,size=512m", "--pids-limit=1024", "--memory=2g"),
)
_ENVIRONMENT = (
    *("HOME=/tmp", "KUBECONFIG=/tmp/kubeconfig", "GOGC=300", "GOMAXPROCS=2", "REDIS_RETRY_COUNT=0"),
    *("ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false"),
)


class Refused(Exception):
    """The API server does not accept an object. The message is kubectl's."""


def provide(supplier: Supplier) -> tuple[Engine, str]:
    """The engine, and the name in it of Argo CD's image with the node's programs added."""
    engine = _engine(supplier)
    base, node = supplier.source.image(supplier.pins.images["argocd"]), supplier.node.image
    name = terminal_image.IMAGES[-1] + fingerprint(base.name, node.name, _PROGRAMS)
    with locks.held(supplier.cache.lock_file("sealed-argocd"), "Argo CD's image"):
        if not engine.has_image(name):
            with supplier.cache.own_scratch() as scratch:
                programs = node_programs.extract(node, _PROGRAMS, scratch)
                files = {f"usr/local/bin/{each}": path for each, path in programs.items()}
                try:
                    terminal_image.extend(base, files, name, engine, scratch)
                finally:
                    engine.untag(base.name)
    return engine, name


def _engine(supplier: Supplier) -> Engine:
    failures = []
    for found in survey(supplier.settings):
        if isinstance(found, Engine):
            return found
        failures.append(" ".join(str(found).split()))
    raise EnvironmentFailure(
        f"No container engine works. {' '.join(failures)}", "`kindlab setup` installs one."
    )


class SealedArgoCD:
    def __init__(self, engine: Engine, image: str, crds: Sequence[Path]) -> None:
        self.name = f"kindlab-argocd-{secrets.token_hex(3)}"
        self._engine = engine
        self._crds = crds
        self._defined: list[str] = []
        self._exec = [engine.name, "exec", "--interactive", self.name]
        run = [engine.name, "run", "--rm", "--interactive", f"--name={self.name}", *_CONFINED]
        run += [*(f"--env={each}" for each in _ENVIRONMENT), "--entrypoint=sh", image]
        self._container = Dialogue([*run, "-c", START.read_text()], env=engine.env)
        try:
            self._await_start()
        except BaseException:
            self.close()
            raise

    def _await_start(self) -> None:
        if not self._container.exchange(b"", _SECONDS):
            raise EnvironmentFailure(f"Argo CD's container did not start within {_SECONDS} s.")
        _until("The API server", lambda: self._succeeds("get --raw=/readyz"))

    def _define(self, kinds: Sequence[str]) -> None:
        """Only on demand: the ApplicationSet's CRD alone takes longer than all the rest."""
        if missing := [kind for kind in kinds if kind not in self._defined]:
            texts = [file.read_text(encoding="utf-8") for file in self._crds]
            crds = [crd for text in texts for crd in text.split("\n---\n")]
            wanted = [crd for crd in crds if any(f"plural: {kind}\n" in crd for kind in missing)]
            self._kubectl("create --validate=false -f -", "\n---\n".join(wanted))
            _until("The API server", lambda: self._succeeds(f"get {','.join(missing)}"))
            self._defined += missing

    def close(self) -> None:
        with signals.deferred(), self._container:
            try:
                if self._container.running:
                    self._container.finish(20)  # which ends its input
            except EnvironmentFailure:
                self._engine("rm", "--force", self.name, check=False)

    def reconcile(
        self,
        controller: str,
        theirs: Sequence[Manifest],
        ours: Sequence[Manifest],
        is_settled: Callable[[Manifest], bool],
    ) -> list[Manifest]:
        """Runs a controller on these objects, and returns the ApplicationSets and Applications.

        Each call has a namespace of its own, and its controller starts once the objects are there.
        So the controller never answers from an earlier state.
        """
        kinds = ["applicationsets"] if controller == APPLICATION_SETS else []
        kinds.append("applications")  # last, so that all of a settled set's are listed
        self._define(["appprojects", *kinds])
        namespace = f"argocd-{secrets.token_hex(3)}"
        home = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
        self._kubectl("create --validate=false -f -", json.dumps(home))
        for each in theirs:
            self._create(each, namespace)
        # Server-side, since the API server delays each plain creation while a CRD is new.
        texts = "\n".join(json.dumps(placed(each, namespace)) for each in ours)
        self._kubectl("apply --server-side --validate=false -f -", texts)
        seen: list[Manifest] = []

        def look() -> bool:
            listed = self._kubectl(f"get {','.join(kinds)} -n {namespace} -o json")
            seen[:] = json.loads(listed.stdout)["items"]
            return all(map(is_settled, seen))

        script = f"{controller} --namespace={namespace} >/dev/null 2>&1 & read -r _; kill -9 $!"
        with process.Process([*self._exec, "sh", "-c", script], env=self._engine.env) as running:
            _until("Argo CD", look)
            running.finish(20)
        return seen

    def _create(self, manifest: Manifest, namespace: str) -> None:
        created = self._kubectl("create -f -", json.dumps(placed(manifest, namespace)), check=False)
        if created.status == 1:
            self._kubectl("get --raw=/readyz")  # a fault of the container is not the object's
            raise Refused(created.stderr.replace('error when creating "STDIN": ', "").strip())
        if created.status:
            raise EnvironmentFailure(created.describe())

    def _succeeds(self, words: str) -> bool:
        return not self._kubectl(words, check=False).status

    def _kubectl(self, words: str, stdin: str = "", check: bool = True) -> process.Finished:
        command = [*self._exec, "kubectl", *words.split()]
        env = self._engine.env
        return process.run(command, env=env, stdin=stdin, timeout=_SECONDS, check=check)


def placed(manifest: Manifest, namespace: str) -> Manifest:
    return {**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}}


def _until(who: str, has_answered: Callable[[], bool]) -> None:
    with suppress(RetryError):
        retry = retry_if_result(lambda answered: not answered)
        Retrying(retry=retry, stop=stop_after_delay(_SECONDS), wait=wait_fixed(0.4))(has_answered)
        return
    raise EnvironmentFailure(f"{who} gave no answer within {_SECONDS} s.")
