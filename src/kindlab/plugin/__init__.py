"""The pytest plugin. Load it with `-p kindlab.plugin`, or `pytest_plugins` in a conftest.py.

It is never loaded by itself, and leaves alone every test that is not a claim.
"""

pytest_plugins = [
    "kindlab.plugin.options",
    "kindlab.plugin.session",
    "kindlab.plugin.ordering",
    "kindlab.plugin.verdicts",
    "kindlab.plugin.vigil",
    "kindlab.plugin.fixtures",
    "kindlab.plugin.chart_sources",
    "kindlab.plugin.gitops",
    "kindlab.plugin.rollouts",
]
