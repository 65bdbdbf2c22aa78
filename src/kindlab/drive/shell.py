"""An experiment's terminal: a private folder and settings, and a transcript of what is typed."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import CommandFailed, Mismatch
from kindlab.drive.objects import Fields, from_json, from_yaml
from kindlab.host import process
from kindlab.host.process import Argument, Finished, Process

_TIME_LIMIT = 120
_OWN_TIMEOUT = re.compile(r"--timeout[= ](\d+)([smh])")
_SECONDS = {"s": 1, "m": 60, "h": 3600}
# With no cluster, clients would fall back to localhost:8080, which may be something of the user's.
_NOWHERE = {
    "apiVersion": "v1",
    "kind": "Config",
    "current-context": "none",
    "contexts": [{"name": "none", "context": {"cluster": "none"}}],
    "clusters": [{"name": "none", "cluster": {"server": "https://127.0.0.1:1"}}],
}


class Output(Finished):
    def json(self) -> Any:
        return from_json(self.stdout)

    def documents(self) -> list[Fields]:
        return from_yaml(self.stdout)


@dataclass(frozen=True)
class Shell:
    folder: Path
    env: dict[str, str]
    evidence: Evidence

    @classmethod
    def private(
        cls,
        root: Path,
        tools: Path,
        evidence: Evidence,
        kubeconfig: Path | None = None,
        namespace: str = "default",
    ) -> "Shell":
        """A shell under `root` on which none of the user's kubectl or Helm settings bear."""
        home, folder = root / "home", root / "work"
        home.mkdir(parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        config: Any = from_yaml(kubeconfig.read_text())[0] if kubeconfig else _NOWHERE
        if kubeconfig:
            config["contexts"][0]["context"]["namespace"] = namespace
        (home / "kubeconfig").touch(0o600)
        (home / "kubeconfig").write_text(json.dumps(config))
        env = process.environment_without("KUBE", "HELM_", "XDG_", "DOCKER_", "GIT_", "BASH_ENV")
        # Behind a proxy that inspects TLS, git cannot clone without these.
        env |= {name: value for name, value in os.environ.items() if name.startswith("GIT_SSL_CA")}
        env |= {
            "HOME": str(home),
            "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "LC_ALL": "C",  # kubectl translates its messages
            "GOGC": "400",  # Helm and kubectl end within moments, so collecting garbage is waste
            "KUBECONFIG": str(home / "kubeconfig"),
            "KUBECACHEDIR": str((kubeconfig.parent if kubeconfig else home) / "discovery"),
            **{f"HELM_{x.upper()}_HOME": str(home / x) for x in ("cache", "config", "data")},
        }
        return cls(folder, env, evidence)

    def __call__(self, script: str, *, check: bool = True) -> Output:
        """Runs a lesson's pipeline or script in bash. Never build one from a cluster's text."""
        return self.run(["bash", "-c", script], check=check, shown_as=script)

    def with_env(self, **variables: str) -> "Shell":
        for name, value in variables.items():
            self.evidence.equivalent(f"export {name}={shlex.quote(value)}")
        return replace(self, env=self.env | variables)

    def write(self, name: str, content: str | Mapping[str, Any]) -> Path:
        """Writes a file in the experiment's folder; a mapping is written as YAML."""
        text = content if isinstance(content, str) else to_yaml(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.evidence.equivalent(f"cat > {shlex.quote(name)}", text)
        return path

    def run(
        self, argv: Sequence[Argument], *, stdin: str = "", check: bool = True, shown_as: str = ""
    ) -> Output:
        with self.start(argv, shown_as) as job:
            output = job.finish(stdin)
        if check and output.status != 0:
            raise CommandFailed(output)
        return output

    @contextmanager
    def start(self, argv: Sequence[Argument], shown_as: str = "") -> Iterator["Job"]:
        with Process(argv, env=self.env, cwd=self.folder) as running:
            running.command = shown_as or running.command
            yield Job(running, self.evidence)


@dataclass(frozen=True)
class Job:
    """A command that is still running. Leaving its `with` block stops it."""

    process: Process
    evidence: Evidence

    def send(self, signal_number: int) -> None:
        self.evidence.equivalent(f"kill -{int(signal_number)} %+")
        self.process.send(signal_number)

    def finish(self, stdin: str = "") -> Output:
        # Twice the command's own time-out, since Helm may wait again while it rolls back.
        own = _OWN_TIMEOUT.search(self.process.command)
        limit = _TIME_LIMIT + (2 * int(own[1]) * _SECONDS[own[2]] if own else 0)
        finished = self.process.finish(limit, stdin)
        self.evidence.command(finished, stdin)
        return Output(**vars(finished))


class Program:
    """The first argument is split as a shell would split it. Later ones are passed as they are."""

    name: str

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def __call__(self, words: str, *more: Argument, stdin: str = "", check: bool = True) -> Output:
        return self.shell.run([self.name, *shlex.split(words), *more], stdin=stdin, check=check)

    def fails(self, words: str, *more: Argument, stdin: str = "") -> Output:
        """Runs a command that must be refused."""
        output = self(words, *more, stdin=stdin, check=False)
        if output.status == 0:
            seen = f"exit status 0: {output.stdout.strip()[:500]}"
            raise Mismatch(f"`{output.command}` succeeded", "a refusal", seen)
        return output

    @contextmanager
    def background(self, words: str, *more: Argument) -> Iterator[Job]:
        with self.shell.start([self.name, *shlex.split(words), *more]) as job:
            self.shell.evidence.equivalent(f"{job.process.command} &")
            job.process.command = "wait %+"
            try:
                yield job
            except BaseException:
                if not job.process.running and not job.process.is_read:
                    job.finish()  # it may be the cause, so its output belongs in the transcript
                raise


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(Fields, _Dumper.represent_dict)


def to_yaml(*documents: Mapping[str, Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
