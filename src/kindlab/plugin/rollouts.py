"""The fixture that records rollouts."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import pytest

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.recording import Timeline, recording


@pytest.fixture
def record(api: Api, evidence: Evidence) -> Callable[..., AbstractContextManager[Timeline]]:
    """Keeps every state of a Deployment's ReplicaSets: `with record("web") as timeline:`.

    The Deployment must exist, with its replicas and strategy, before the block begins. The block
    ends once the watch has caught up. If states were lost, the verdict is `error`. A second
    argument is the title in the report. With `pods=True`, a second watch records the pods.
    """
    return partial(recording, api, evidence)
