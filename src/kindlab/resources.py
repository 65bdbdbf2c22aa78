"""Where the built-in course and files are: in the package for a wheel, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_HOME = _PACKAGE if (_PACKAGE / "manifests").is_dir() else _PACKAGE.parents[1]

LABS = _HOME / "labs"
MANIFESTS = _HOME / "manifests"
ADDONS = _PACKAGE / "addons"
WORDS = _PACKAGE / "words"  # a lab keeps its own catalogues in a folder of the same name
COURSE_FILE = "kindlab.toml"
BUILT_IN_COURSE = _HOME / COURSE_FILE
