import json
import os
from urllib.parse import parse_qsl

import pytest
from support.servers import Reply, Server

from kindlab.nightly.cells import Night
from kindlab.nightly.github import WorkflowRun


@pytest.fixture(autouse=True)
def _sealed(monkeypatch):
    """These tests also run on GitHub, where they must not reach the real job or the real API."""
    for name in [name for name in os.environ if name.startswith("GITHUB_")]:
        monkeypatch.delenv(name)
    with Server() as outside:
        for name, value in outside.as_proxy().items():
            monkeypatch.setenv(name, value)
        yield
    assert outside.requests == []


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "nightly")


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture
def github(server, monkeypatch):
    variables = {"API_URL": server.url, "TOKEN": "s3cret", "REPOSITORY": "o/r", "RUN_ID": "50"}
    for name, value in (variables | {"REF_NAME": "main"}).items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    return StandIn(server)


class StandIn:
    """GitHub's issues and artifacts, with the fields and paging of its REST reference."""

    def __init__(self, server):
        self.server = server
        self.run = WorkflowRun.from_environment("")
        self.issues, self.comments, self.artifacts = [], [], []
        server.serve("/repos/o/r/issues", self._issues)
        server.serve("/repos/o/r/actions/artifacts", self._artifacts)

    def add_issue(self, body, user="Bot", **more):
        issue = {"number": len(self.issues) + 1, "state": "open", "body": body, **more}
        issue = {"user": {"type": user}, "author_association": "NONE"} | issue
        self.issues.append(issue)

        def edit(request):
            assert request.method == "PATCH"
            issue.update(json.loads(request.body))
            return _json(issue)

        def comment(request):
            self.comments.append(json.loads(request.body)["body"])
            return _json({"id": len(self.comments)}, 201)

        self.server.serve(f"/repos/o/r/issues/{issue['number']}", edit)
        self.server.serve(f"/repos/o/r/issues/{issue['number']}/comments", comment)
        return issue

    def add_artifact(self, run, location, name="nightly-report", expired=False, **origin):
        own = {"id": run, "repository_id": 7, "head_repository_id": 7, "head_branch": "main"}
        artifact = {"id": 1000 + run, "name": name, "expired": expired}
        created = f"2026-01-01T00:00:{run:02}Z"
        self.artifacts.append(artifact | {"created_at": created, "workflow_run": own | origin})
        redirect = Reply(status=302, headers={"Location": location})
        self.server.serve(f"/repos/o/r/actions/artifacts/{artifact['id']}/zip", redirect)

    def _issues(self, request):
        if request.headers["Authorization"] != "Bearer s3cret":
            return _json({"message": "Bad credentials"}, 401)
        if request.method == "GET":
            return _json(_page(request, [i for i in self.issues if i["state"] == "open"]))
        content = json.loads(request.body)
        if len(content["body"]) > 65_536 or len(content["title"]) > 256:
            return _json({"message": "Validation Failed"}, 422)
        return _json(self.add_issue(**content), 201)

    def _artifacts(self, request):
        named = [a for a in self.artifacts if a["name"] == dict(parse_qsl(request.query))["name"]]
        return _json({"total_count": len(named), "artifacts": _page(request, named)})


def _page(request, items):
    query = dict(parse_qsl(request.query))
    size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    return items[(number - 1) * size : number * size]


def _json(content, status=200):
    return Reply(json.dumps(content).encode(), status)
