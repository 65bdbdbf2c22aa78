"""An experiment's terminal: a private folder and settings, and a transcript of what is typed."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import durationpy
import yaml

from kindlab.drive import bash, endings
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import CommandFailed, Mismatch
from kindlab.drive.objects import Fields, from_json, from_yaml
from kindlab.errors import UsageError
from kindlab.host import orphans, process
from kindlab.host.process import Argument, Finished, Process
from kindlab.text.redaction import redacted

_TIME_LIMIT = 120
_OWN_TIMEOUT = re.compile(r"--[a-z-]*timeout[= ]((?:\d+(?:\.\d+)?(?:ms|s|m|h))+)")
_HELM_WAITS = re.compile(r"\bhelm\b.*(?:--wait|--atomic|--rollback-on-failure| test )")
_HELMS_TIMEOUT = 300
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_OPERATOR = re.compile(r"(?<!\S)(?:[12&]?>|<|\|\|?(?!\S)|&&?(?!\S)|;(?!\S))")
_MARKER = "KINDLAB_SHELL"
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
    _with_daemons: list[Process] = field(default_factory=list)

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
            _MARKER: str(root),
            "HOME": str(home),
            "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "LC_ALL": "C",  # kubectl translates its messages
            "GOGC": "400",  # Helm and kubectl end within moments, so collecting garbage is waste
            "KUBECONFIG": str(home / "kubeconfig"),
            "KUBECACHEDIR": str((kubeconfig.parent if kubeconfig else home) / "discovery"),
            **{f"HELM_{x.upper()}_HOME": str(home / x) for x in ("cache", "config", "data")},
        }
        return cls(folder, env, evidence)

    def __call__(self, script: str, *, check: bool = True, strict: bool = False) -> Output:
        """Runs a lesson's pipeline or script in bash. Never build one from a cluster's text.

        As in a terminal, the last command gives the status. If `strict`, any failure ends it.
        """
        with bash.watched(self.folder.parent, strict=strict) as watched:
            watching = replace(self, env=self.env | {"BASH_ENV": str(watched.prologue)})
            with (
                self._awaiting(script, check),
                watching.start(["bash", "-c", script], script) as job,
            ):
                output = job.finish()
            endings.check_script(output, watched.statuses | {output.status}, must_succeed=check)
            if check and output.status != 0:
                raise CommandFailed(output)
            if check and (overlooked := watched.overlooked):
                self.evidence.warn(
                    f"In `{script.strip()}`, {overlooked}, and the script went on. "
                    "Pass strict=True to make that a failure."
                )
        return output

    def close(self) -> None:
        """Stops whatever its commands have left running."""
        while self._with_daemons:
            self._with_daemons.pop().stop(with_daemons=True)
        orphans.kill_heirs_of(_MARKER, self.env[_MARKER])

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
        awaiting = self._awaiting(shown_as or shlex.join(map(str, argv)), check)
        with awaiting, self.start(argv, shown_as) as job:
            output = job.finish(stdin)
        if check and output.status != 0:
            raise CommandFailed(output)
        return output

    @contextmanager
    def start(self, argv: Sequence[Argument], shown_as: str = "") -> Iterator["Job"]:
        program = str(argv[0])
        if os.sep not in program and not shutil.which(program, path=self.env.get("PATH")):
            raise endings.missing_program(program)
        self.evidence.footprint.begin(shlex.join(map(str, argv)))
        running = Process(argv, env=self.env, cwd=self.folder)
        try:
            running.command = shown_as or running.command
            yield Job(running, self.evidence, _time_limit(running.command))
        finally:
            if running.is_read and running.group_lives():
                self._with_daemons.append(running)  # later steps may count on them
            else:
                running.stop()

    def _awaiting(self, command: str, must_succeed: bool) -> AbstractContextManager[None]:
        return self.evidence.awaiting(command) if must_succeed else nullcontext()


@dataclass(frozen=True)
class Job:
    """A command that is still running. Leaving its `with` block stops it."""

    process: Process
    evidence: Evidence
    time_limit: float
    _sent: set[int] = field(default_factory=set)

    def send(self, signal_number: int) -> None:
        self.evidence.equivalent(f"kill -{int(signal_number)} %+")
        self._sent.add(signal_number)
        self.process.send(signal_number)

    def finish(self, stdin: str = "") -> Output:
        finished = self.process.finish(self.time_limit, stdin)
        self.evidence.command(finished, stdin)
        endings.check_program(finished, self._sent)
        return Output(**vars(finished))


def _time_limit(command: str) -> float:
    """With twice the command's own time-outs, since Helm may wait again while it rolls back."""
    own = sum(durationpy.from_str(each).total_seconds() for each in _OWN_TIMEOUT.findall(command))
    return _TIME_LIMIT + 2 * float(own or (_HELMS_TIMEOUT if _HELM_WAITS.search(command) else 0))


class Program:
    """The first argument is split as a shell would split it. Later ones are passed as they are."""

    name: str

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def __call__(self, words: str, *more: Argument, stdin: str = "", check: bool = True) -> Output:
        return self.shell.run(self._argv(words, more), stdin=stdin, check=check)

    def fails(self, words: str, *more: Argument, stdin: str = "") -> Output:
        """Runs a command that must be refused."""
        output = self(words, *more, stdin=stdin, check=False)
        if output.status == 0:
            seen = f"exit status 0: {redacted(output.stdout.strip(), 500)}"
            raise Mismatch(f"`{output.command}` succeeded", "a refusal", seen)
        return output

    @contextmanager
    def background(self, words: str, *more: Argument) -> Iterator[Job]:
        with self.shell.start(self._argv(words, more)) as job:
            self.shell.evidence.equivalent(f"{job.process.command} &")
            job.process.command = "wait %+"
            try:
                yield job
            finally:
                if not job.process.running and not job.process.is_read:
                    job.finish()  # how it ended may explain the rest

    def _argv(self, words: str, more: Sequence[Argument]) -> list[Argument]:
        if operator := _OPERATOR.search(_QUOTED.sub("_", words)):
            raise UsageError(
                f"`{self.name} {words}` has a {operator[0]}, which only a shell understands.",
                f'Use shell("{self.name} ..."), or quote it if it is an argument.',
            )
        return [self.name, *shlex.split(words), *more]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_multi_representer(str, lambda dumper, text: dumper.represent_str(str(text)))


def to_yaml(*documents: Mapping[str, Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
