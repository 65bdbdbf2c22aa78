"""Fixtures that give an experiment the course's charts, and somewhere to publish charts."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial

import pytest

from kindlab.drive.chart_file import ChartFile
from kindlab.drive.chart_repository import ChartRepository
from kindlab.drive.helm import Helm
from kindlab.drive.shell import Shell
from kindlab.plugin.experiment import experiment_of
from kindlab.plugin.fixtures import require
from kindlab.plugin.session import prepared_of


@pytest.fixture
def chart(request: pytest.FixtureRequest, shell: Shell) -> Callable[[str], ChartFile]:
    """`chart("NAME")` puts that chart's archive into the experiment's folder."""
    return partial(copy_chart, item=request.node, shell=shell)


@pytest.fixture
def chart_repository(helm: Helm) -> Iterator[ChartRepository]:
    """An empty HTTP chart repository on loopback."""
    repository = ChartRepository(helm)
    try:
        yield repository
    finally:
        repository.stop()


def copy_chart(name: str, item: pytest.Item, shell: Shell) -> ChartFile:
    require(experiment_of(item), f"chart:{name}")
    found, overrides = prepared_of(item).charts[name], prepared_of(item).chart_overrides[name]
    path = f"{name}-{found.version}.tgz"
    shutil.copyfile(found.archive, shell.folder / path)
    shell.evidence.equivalent(shlex.join(["cp", str(found.archive), path]))
    return ChartFile(path, found.version, found.app_version, overrides)
