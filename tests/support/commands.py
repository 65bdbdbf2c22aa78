"""Runs kindlab and pytest as a user would: as programs, in a folder of their own."""

import json
import os
import secrets
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KINDLAB = [sys.executable, "-m", "kindlab"]
# On GitHub, Typer would colour its messages though nobody is at a terminal.
_PLAIN = {"COLUMNS": "100", "_TYPER_FORCE_DISABLE_TERMINAL": "1"}


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def text(self):
        """Everything printed, with line breaks and padding reduced to single spaces."""
        return " ".join((self.stdout + " " + self.stderr).split())

    def json(self):
        return json.loads(self.stdout)


def run(argv, *, cwd=None, env=None, timeout=900):
    """In `env`, None removes a variable."""
    merged = {**os.environ, **_PLAIN, **(env or {})}
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        env={name: str(value) for name, value in merged.items() if value is not None},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    print("$", *argv, f"\n{done.stdout[-4000:]}{done.stderr[-4000:]}")  # shown if the test fails
    return Ran(done.returncode, done.stdout, done.stderr)


def kindlab(*args, **options):
    ran = run([*KINDLAB, *args], **options)
    assert "Traceback (most recent call last)" not in ran.text, ran.stdout + ran.stderr
    return ran


@contextmanager
def kept(variable):
    """What `kindlab up --json` says of the cluster that the variable names, or of a new one."""
    lent = os.environ.get(variable)
    name = lent or f"kindlab-test-{secrets.token_hex(3)}"
    try:
        up = kindlab("up", "--cluster-name", name, "--json")
        assert up.status == 0, up.text
        yield up.json()
    finally:
        if not lent:
            kindlab("down", "--cluster-name", name)


def stand_in(folder, name, script):
    """A shell script in place of a program, to provoke a fault."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{textwrap.dedent(script)}\n")
    (folder / name).chmod(0o755)
    return folder / name


@dataclass
class Course:
    """A miniature course with one lab, `demo`."""

    root: Path

    @property
    def labs(self):
        return self.root / "labs"

    def write(self, source, file="demo/test_demo.py"):
        path = self.labs / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("from kindlab import *\n" + textwrap.dedent(source))
        (self.root / "conftest.py").write_text('pytest_plugins = ["kindlab.plugin"]\n')

    def add(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(textwrap.dedent(text))

    def kindlab(self, *args, **options):
        return kindlab(*args, cwd=self.root, **options)

    def arguments(self, *args):
        return ["run", "--labs", self.labs, "--report", self.root / "report", *args]

    def run(self, *args, **options):
        return kindlab(*self.arguments(*args), cwd=self.root, **options)

    def pytest(self, *args, **options):
        own = ["labs", f"--report={self.root / 'report'}", f"--basetemp={self.root / 'tmp'}"]
        return run([sys.executable, "-m", "pytest", *own, *args], cwd=self.root, **options)

    def report(self):
        return json.loads((self.root / "report" / "report.json").read_text())

    def results(self):
        return {result["id"].partition("/")[2]: result for result in self.report()["claims"]}

    def verdicts(self):
        return {name: result["verdict"] for name, result in self.results().items()}
