"""The fixture that records rollouts. docs/guides/experiments.md describes it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import pytest

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.recording import Timeline, recording


@pytest.fixture
def record(api: Api, evidence: Evidence) -> Callable[..., AbstractContextManager[Timeline]]:
    """Keeps every state of a Deployment's ReplicaSets: `with record("web") as timeline:`."""
    return partial(recording, api, evidence)
