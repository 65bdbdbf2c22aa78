"""The pytest plugin. Load it with `-p kindlab.plugin`, or `pytest_plugins` in a conftest.py.

It is never loaded by itself, and leaves alone every test that is not a claim.
"""

from kindlab.resources import ADDONS

FIXTURE_PLUGINS = [
    "kindlab.plugin.fixtures",
    "kindlab.plugin.charts",
    "kindlab.plugin.rollouts",
    *(f"kindlab.addons.{it.parent.name}.fixtures" for it in sorted(ADDONS.glob("*/fixtures.py"))),
]
pytest_plugins = [
    "kindlab.plugin.collection",
    "kindlab.plugin.pages",
    "kindlab.plugin.options",
    "kindlab.plugin.selection",
    "kindlab.plugin.session",
    "kindlab.plugin.ordering",
    "kindlab.plugin.explanation",
    "kindlab.plugin.verdicts",
    "kindlab.plugin.watchdog",
    *FIXTURE_PLUGINS,
]
