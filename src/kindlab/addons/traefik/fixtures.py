"""The fixture of claims that need Traefik's chart."""

import pytest

from kindlab.drive.chart_file import ChartFile
from kindlab.drive.shell import Shell
from kindlab.plugin.charts import copy_chart


@pytest.fixture
def traefik_chart(request: pytest.FixtureRequest, shell: Shell) -> ChartFile:
    """The same as `chart("traefik")`."""
    return copy_chart("traefik", request.node, shell)
