"""Puts the tools into the terminal's image, so that its container needs no mount from the host."""

import tarfile
from pathlib import Path

from kindlab.host import locks, process, progress, signals
from kindlab.host.engine import Engine
from kindlab.resources import MANIFESTS
from kindlab.supply.artifacts import Image
from kindlab.supply.cache import Cache, fingerprint
from kindlab.supply.terminal import TerminalParts

IMAGES = tuple(f"localhost/kindlab/{name}:" for name in ("terminal", "buildpack-deps", "tools"))
_OVERLAY = MANIFESTS / "terminal"


def provide(parts: TerminalParts, engine: Engine, cache: Cache) -> str:
    """Returns its name in the engine."""
    files = {str(f.relative_to(_OVERLAY)): f for f in sorted(_OVERLAY.rglob("*")) if f.is_file()}
    inputs = [file.read_bytes() for file in files.values()]
    tools = [(path, path.stat().st_size, path.stat().st_mtime) for path in parts.programs.values()]
    name = IMAGES[-1] + fingerprint(parts.image.name, inputs, tools)
    files |= {f"usr/local/bin/{program}": path for program, path in parts.programs.items()}
    with locks.held(cache.lock_file("terminal-image"), "the terminal's image"):
        if not engine.has_image(name):
            with progress.step("Making the terminal's image"), cache.own_scratch() as scratch:
                extend(parts.image, files, name, engine, scratch)
    return name


def extend(base: Image, files: dict[str, Path], name: str, engine: Engine, scratch: Path) -> None:
    """Gives the engine an image of that name: the base, with these files as programs."""
    if not engine.has_image(base.name):
        engine.load(base.archive)
    _commit(base.name, _archived(files, scratch / "files.tar"), name, engine)


def _archived(files: dict[str, Path], to: Path) -> Path:
    with tarfile.open(to, "w") as archive:
        for name, file in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = file.stat().st_size, 0o755
            with file.open("rb") as content:
                archive.addfile(member, content)
    return to


def _commit(base: str, archive: Path, name: str, engine: Engine) -> None:
    with signals.deferred(), archive.open("rb") as file:
        container = engine("create", base, "true").stdout.strip()
        try:
            copy = [engine.name, "cp", "-", f"{container}:/"]
            process.run(copy, env=engine.env, stdin=file, timeout=300)
            engine("commit", container, name, timeout=300)
        finally:
            engine("rm", container, check=False)
