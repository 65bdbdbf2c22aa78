"""Installs system packages on Debian and Ubuntu: at once as root, otherwise only after asking."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from kindlab.errors import EnvironmentFailure
from kindlab.host import machine, process, progress, signals
from kindlab.settings import Settings

_INSTALL = ["apt-get", "install", "-y", "-o", "DPkg::Lock::Timeout=600"]
_TIME_LIMIT = 1200
_TERMINAL = "/dev/tty"


def install(packages: Sequence[str], because: str, settings: Settings) -> None:
    names = " ".join(packages)
    by_hand = EnvironmentFailure(because, f"Run: sudo apt-get install {names}")
    if settings.offline or settings.no_install:
        raise by_hand
    commands = [["apt-get", "update"], [*_INSTALL, "--no-install-recommends", *packages]]
    progress.say(f"{because} kindlab will install these system packages: {names}")
    if machine.is_root():
        with progress.step(f"Installing {names}"):
            env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            # One stale third-party source fails the update; the install tells whether it matters.
            process.run(commands[0], env=env, timeout=_TIME_LIMIT, check=False)
            with signals.deferred():  # an interrupted dpkg blocks every later install
                process.run(commands[1], env=env, timeout=_TIME_LIMIT)
    elif not (shutil.which("sudo") and _user_agrees() and _run_with_sudo(commands)):
        raise by_hand


def _user_agrees() -> bool:
    # The terminal itself, since pytest holds the standard streams.
    try:
        with os.fdopen(os.open(_TERMINAL, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as terminal:
            terminal.write(b"Install them with sudo? [y/N] ")
            return terminal.readline().strip().lower() in {b"y", b"yes"}
    except OSError:
        return False


def _run_with_sudo(commands: Sequence[Sequence[str]]) -> bool:
    # Not through `process`: sudo needs the terminal to ask for a password.
    try:
        results = [subprocess.run(["sudo", *command], timeout=_TIME_LIMIT) for command in commands]
    except subprocess.TimeoutExpired:
        return False
    return results[-1].returncode == 0
