"""Facts about this machine that decide what can run on it."""

import contextlib
import functools
import os
import platform
import shutil
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.host import process

ARCHITECTURES = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
_CAP_SYS_RESOURCE = 24
# The values that kind's known-issues page gives for "too many open files".
_INOTIFY_MINIMUMS = {"fs.inotify.max_user_instances": 512, "fs.inotify.max_user_watches": 524288}


def system() -> str:
    name = platform.system().lower()
    if name not in {"linux", "darwin"}:
        raise EnvironmentFailure(f"kindlab does not run on {name}.", "On Windows, use WSL2.")
    return name


def architecture() -> str:
    name = platform.machine().lower()
    if name not in ARCHITECTURES:
        raise EnvironmentFailure(f"kindlab runs on x86-64 and 64-bit Arm, not on {name}.")
    is_translated = name == "x86_64" and platform.system() == "Darwin" and _under_rosetta()
    return "arm64" if is_translated else ARCHITECTURES[name]


@functools.cache
def _under_rosetta() -> bool:
    """An Intel Python on an Arm Mac takes the machine for its own kind."""
    program = shutil.which("sysctl") or "/usr/sbin/sysctl"
    answer = process.run([program, "-n", "sysctl.proc_translated"], timeout=10, check=False)
    return answer.stdout.strip() == "1"


def is_root() -> bool:
    return os.geteuid() == 0


def is_debian_like() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    family = {release.get("ID"), *release.get("ID_LIKE", "").split()}
    return bool(family & {"debian", "ubuntu"})


def wsl_version() -> int | None:
    kernel = platform.release().lower()
    if "microsoft" not in kernel:
        return None
    return 2 if "wsl2" in kernel or "microsoft-standard" in kernel else 1


def sysctl(name: str) -> int | None:
    try:
        return int(Path("/proc/sys", *name.split(".")).read_text())
    except (OSError, ValueError):
        return None


def may_raise_limits() -> bool:
    for line in Path("/proc/self/status").read_text().splitlines():
        if line.startswith("CapBnd:"):
            return bool(int(line.split()[1], 16) >> _CAP_SYS_RESOURCE & 1)
    return True


def load_advice() -> str:
    """Says so if the machine is busy enough for kind's own time limits to run out."""
    load, cores = os.getloadavg()[0], os.cpu_count() or 1
    if load < 4 * cores:
        return ""
    return f"This machine is very busy (load {load:.0f} on {cores} cores). Retry when it is calmer."


def relax_timers() -> None:
    """Lets Linux wake this process and its children a millisecond late.

    Go's runtime asks to be woken every 20 microseconds, which adds a tenth to Helm's CPU time.
    """
    with contextlib.suppress(OSError):
        Path("/proc/self/timerslack_ns").write_text("1000000")


def disk_advice(cache: Path) -> str:
    if shutil.disk_usage(cache).free >= 1 << 20:
        return ""
    return "The disk that holds the cache is full. Make room, or point KINDLAB_CACHE at another."


def inotify_advice() -> str:
    """What to raise so that a busy cluster fits, or nothing if the limits are high enough."""
    low = {
        name: (value, minimum)
        for name, minimum in _INOTIFY_MINIMUMS.items()
        if (value := sysctl(name)) is not None and value < minimum
    }
    if not low:
        return ""
    found = " and ".join(f"{name} is {value}" for name, (value, _) in low.items())
    wanted = " ".join(f"{name}={minimum}" for name, (_, minimum) in low.items())
    return (
        f"{found}, which may be too low: even one busy cluster can leave too few for the host's "
        f"own programs, or for a second cluster. Run: sudo sysctl {wanted}"
    )
