"""Where the built-in labs and manifests are: in the package for a wheel, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_HOME = _PACKAGE if (_PACKAGE / "manifests").is_dir() else _PACKAGE.parents[1]

LABS = _HOME / "labs"
MANIFESTS = _HOME / "manifests"
