import io
import zipfile

import pytest
from support.servers import Reply, Server

from kindlab.errors import EnvironmentFailure
from kindlab.nightly import previous


@pytest.fixture
def storage():
    with Server() as started:
        yield started


def stored(storage, text, name="report.json"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, text)
    return storage.serve(f"/{len(storage.routes)}", packed.getvalue())


def test_first_night_has_nothing_to_fetch(github, night):
    assert previous.fetch(github.run, night.previous) is None


def test_newest_earlier_report_of_this_branch_is_fetched(github, storage, night):
    github.add_artifact(41, stored(storage, "older"))
    github.add_artifact(42, stored(storage, "wanted"))
    github.add_artifact(43, stored(storage, "no cell reported", "summary.md"))
    github.add_artifact(44, stored(storage, "a fork's"), head_repository_id=8)
    github.add_artifact(45, stored(storage, "a branch's"), head_branch="trial")
    github.add_artifact(46, stored(storage, "expired"), expired=True)
    github.add_artifact(47, stored(storage, "a cell's"), name="cell-newest-helm")
    github.add_artifact(50, stored(storage, "tonight's first attempt"))

    assert previous.fetch(github.run, night.previous) == 42
    assert (night.previous / "report.json").read_text() == "wanted"
    assert {request.headers["Authorization"] for request in storage.requests} == {None}


def test_passing_failure_is_tried_again(github, server, night):
    replies = iter([Reply(status=503), b'{"total_count": 0, "artifacts": []}'])
    server.serve("/repos/o/r/actions/artifacts", lambda _: next(replies))
    assert previous.fetch(github.run, night.previous) is None


def test_damaged_artifact_is_an_error(github, storage, night):
    github.add_artifact(42, storage.serve("/zip", b"PK cut short"))
    with pytest.raises(EnvironmentFailure, match="arrived damaged"):
        previous.fetch(github.run, night.previous)
