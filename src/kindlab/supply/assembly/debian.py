"""Debian root file systems, made by mmdebstrap and verified by Debian's archive signatures."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path

from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import apt, locks, machine, process, progress
from kindlab.settings import Settings
from kindlab.supply.cache import Cache, fingerprint
from kindlab.supply.pins import DebianPin

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def can_bootstrap() -> bool:
    return machine.is_debian_like() or bool(shutil.which("mmdebstrap"))


def root_file_system(name: str, pin: DebianPin, settings: Settings) -> Path:
    def bootstrap(to: Path) -> None:
        if settings.offline:
            raise Unavailable(
                f"The Debian system is not in the cache, and {settings.why_offline}.",
                "Run `kindlab prefetch` with the same options while online.",
            )
        _require_mmdebstrap(pin, settings)
        command = [
            "mmdebstrap",
            f"--variant={pin.variant}",
            f"--include={','.join(pin.packages)}",
            "--format=tar",
            pin.suite,
            str(to),
            *([settings.debian_mirror] if settings.debian_mirror else []),
        ]
        # As root it mounts /proc and /dev in its folder. In the cache, a killed run would leave
        # those mounts in the way of the next clean-up, so they get a mount namespace of their own.
        if machine.is_root():
            command = ["unshare", "--mount", "--pid", "--fork", "--kill-child", *command]
        env = {**os.environ, "TMPDIR": str(to.parent)} if machine.is_root() else None
        with progress.step(f"Fetching Debian's packages for the {name} files"):
            process.run(command, env=env, timeout=1800)

    return Cache(settings.cache).entry(f"debian/{name}-{fingerprint(asdict(pin))}.tar", bootstrap)


def _require_mmdebstrap(pin: DebianPin, settings: Settings) -> None:
    because = f"Assembling images needs mmdebstrap and the keys of Debian {pin.suite}."
    with locks.held(settings.cache / "locks" / "apt", "installing system packages"):
        if shutil.which("mmdebstrap") and (_KEYRING.exists() or not machine.is_debian_like()):
            return
        if not machine.is_debian_like():
            raise EnvironmentFailure(because, "Install them, or use --sources upstream.")
        rootless = [] if machine.is_root() else ["uidmap"]
        apt.install(["mmdebstrap", "debian-archive-keyring", *rootless], because, settings)
