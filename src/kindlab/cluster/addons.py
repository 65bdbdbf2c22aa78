"""Installs a declared need into a cluster, once for all the experiments that have it."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kindlab.cluster import namespaces
from kindlab.cluster.receipts import Made, Receipt
from kindlab.cluster.traces import defines, texts_in
from kindlab.course import hooks
from kindlab.drive.api import Api
from kindlab.drive.failures import Absent, CommandFailed, Mismatch
from kindlab.drive.helm import Helm
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.objects import names
from kindlab.drive.shell import Shell
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure
from kindlab.host import progress
from kindlab.supply.addon_parts import Parts
from kindlab.supply.cache import content_sha256, fingerprint

_OURS = {"app.kubernetes.io/managed-by": "kindlab"}
_CRDS = "customresourcedefinition.apiextensions.k8s.io"
_WORKLOADS = {"daemonset.apps", "deployment.apps", "statefulset.apps"}
_ONE = "{{.apiVersion}} {{.kind}} {{.metadata.name}} {{or .metadata.namespace `-`}}{{println}}"
_EACH = "{{if .items}}{{range .items}}" + _ONE + "{{end}}{{else}}" + _ONE + "{{end}}"
# What a manifest is told while another of the same need has yet to take effect.
_TOO_EARLY = re.compile(r'no matches for kind|namespaces "[^"]*" not found|failed calling webhook')
_EARLY_SECONDS = 30


@dataclass(frozen=True)
class InstallContext:
    """What a need is installed with. The tools work in its namespace, or else in `default`."""

    shell: Shell
    api: Api
    course: Path  # the folder of kindlab.toml

    @property
    def kubectl(self) -> Kubectl:
        return Kubectl(self.shell, str(self.api.namespace))

    @property
    def helm(self) -> Helm:
        return Helm(self.shell)

    @property
    def wait(self) -> Wait:
        return Wait(self.api)


def install(parts: Parts, context: InstallContext, cluster_folder: Path) -> None:
    title, inputs = parts.need.title or parts.name, _inputs(parts)
    receipt = Receipt.read(cluster_folder, parts.name)
    try:
        if receipt.inputs == inputs and all(_exists(made, context.api) for made in receipt.made):
            _await_ready(parts, receipt.made, context)
            return
        with progress.step(f"Installing {title}"):
            made = _put_in(parts, context)
            Receipt("", made).write(cluster_folder, parts.name)  # so that no clean-up takes them
            _await_ready(parts, made, context)
        Receipt(inputs, made).write(cluster_folder, parts.name)
    except Mismatch as failure:
        raise EnvironmentFailure(
            f"The need {parts.name} could not be met. {failure.what}: {failure.seen}",
            f"Check [needs.{parts.name}] and its files.",
        ) from None


def _inputs(parts: Parts) -> str:
    need = parts.need
    files = [file for release in need.charts for file in release.values]
    files += [need.install.rpartition(":")[0]] if need.install else []
    contents = [content_sha256(file) for file in [*map(Path, files), *parts.bundled]]
    # Without the course's own paths, which are others in every clone.
    releases = {
        name: [w for w in words if not w.startswith("--values=")]
        for name, words in parts.releases.items()
    }
    return fingerprint(need.namespace, contents, [text for _, text in parts.manifests], releases)


def _exists(made: Made, api: Api) -> bool:
    with suppress(Absent):
        found = api.within(made.namespace).find(made.kind, made.name, metadata_only=True)
        return found is not None and "deletionTimestamp" not in found.metadata
    return False


def _put_in(parts: Parts, context: InstallContext) -> list[Made]:
    _make_namespace(context.api)
    made = _apply(parts.bundled, context)
    files = []
    for number, (origin, text) in enumerate(parts.manifests):
        files.append(context.shell.folder / f"{number + 1}-{Path(origin).name[-80:]}")
        files[-1].write_bytes(text)
    made += _apply([file.relative_to(context.shell.folder) for file in files], context)
    for release, arguments in parts.releases.items():
        made += _release(release, arguments, parts.need.time_limit, context)
    if parts.need.install:
        before = _crds(context.api)
        hooks.call(parts.need.install, context)
        made += [Made(_CRDS, name, None) for name in _crds(context.api) - before]
    return made


def _make_namespace(api: Api) -> None:
    name = str(api.namespace)
    if not (existing := api.find("namespaces", name)):
        api.create("namespaces", {"metadata": {"name": name, "labels": _OURS}})
    elif not (
        _OURS.items() <= existing.metadata.labels.items() or re.match("default$|kube-", name)
    ):
        raise EnvironmentFailure(
            f"This cluster has a namespace {name} that kindlab did not make.",
            "Run without --cluster-name, on a cluster of its own.",
        )


def _apply(files: list[Path], context: InstallContext) -> list[Made]:
    if not files:
        return []
    # Server-side, since large CRDs overflow kubectl's last-applied annotation.
    words = [f"--output=go-template={_EACH}", *(f"--filename={file}" for file in files)]
    apply = partial(context.kubectl, "apply --server-side --force-conflicts", *words, check=False)
    outputs = []

    def is_in_time() -> bool:
        outputs.append(apply())
        return not (outputs[-1].status and _TOO_EARLY.search(outputs[-1].stderr))

    with suppress(Mismatch):
        context.wait.until("the manifests are accepted", is_in_time, within=_EARLY_SECONDS)
    if (output := outputs[-1]).status:
        raise Mismatch("kubectl refused its manifests", "", CommandFailed(output).seen)
    made = [Made.of(*line.split()) for line in output.stdout.splitlines() if line.count(" ") == 3]
    for each in (each for each in made if each.kind == _CRDS):
        context.wait.condition(_CRDS, each.name, "Established")
    return made


def _release(name: str, arguments: list[str], seconds: int, context: InstallContext) -> list[Made]:
    # An install that was cut short would block every later one.
    status = context.helm("status", name, "--output=json", check=False)
    if status.status == 0 and status.json().info.status != "deployed":
        context.helm("uninstall", name)
    context.helm("upgrade --install", name, *arguments, "--wait", f"--timeout={seconds}s")
    records = context.api.all(
        "secrets", f"owner=helm,name={name},status=deployed", metadata_only=True
    )
    # An experiment that installs the same chart may have made them first.
    texts = list(texts_in(Path(arguments[0])))
    crds = [crd for crd in _crds(context.api) if defines(texts, "CustomResourceDefinition", crd)]
    return [
        *(Made("secret", record, context.api.namespace) for record in names(records)),
        *(Made(_CRDS, crd, None) for crd in crds),
    ]


def _crds(api: Api) -> set[str]:
    """Less those that are named after an experiment, which may be running meanwhile."""
    listed = names(api.all(_CRDS, metadata_only=True))
    return {name for name in listed if not namespaces.UNIQUE.search(name)}


def _await_ready(parts: Parts, made: list[Made], context: InstallContext) -> None:
    limit = parts.need.time_limit
    for each in (each for each in made if each.kind in _WORKLOADS):
        words = f"rollout status {each.kind}/{each.name} -n {each.namespace} --timeout={limit}s"
        rollout = context.kubectl(words, check=False)
        if rollout.status and "only available for RollingUpdate" not in rollout.stderr:
            raise CommandFailed(rollout)
    for given in parts.need.ready:
        words = shlex.join(shlex.split(given)).removeprefix("kubectl ")

        def complaint(words: str = words) -> str:
            output = context.kubectl(words, check=False)
            said = output.stderr.strip() or f"exit status {output.status}"
            return said if output.status else ""

        context.wait.until(f"`kubectl {words}` succeeds", complaint, equals="", within=limit)
