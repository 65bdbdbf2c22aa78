"""Which cluster the learners' commands use, and what they say when there is none."""

import json
import os
import sys
import threading
from pathlib import Path

import pytest
import yaml
from support.commands import kindlab, run
from support.kubeconfigs import write_kubeconfig
from support.servers import Server

from kindlab.cluster.records import Cluster
from kindlab.errors import KindlabError
from kindlab.learn.connection import Connection
from kindlab.settings import Settings


@pytest.fixture(autouse=True)
def theirs(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "theirs"))
    monkeypatch.setenv("KINDLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KINDLAB_CLUSTER_NAME", raising=False)
    return tmp_path / "theirs"


@pytest.fixture
def running():
    with Server() as server:
        server.serve("/version", b"{}")
        yield server.url


@pytest.fixture
def stopped(running):
    with Server() as server:
        return server.url


@pytest.fixture
def up(tmp_path, running):
    """Leaves in the cache what `kindlab up --kubeconfig FILE` does."""

    def up(name, server=running):
        cluster = Cluster(name, tmp_path / "cache" / "clusters" / name)
        (cluster.folder / "bin").mkdir(parents=True)
        cluster.keep({})
        write_kubeconfig(cluster.kubeconfig, server, f"kind-{name}")
        return cluster

    return up


@pytest.fixture
def find(tmp_path):
    def find(kubeconfig=None, context=None, settings=None):
        return Connection.find(kubeconfig, context, tmp_path, settings)

    return find


def failure_of(attempt):
    with pytest.raises(KindlabError) as failure:
        attempt()
    return str(failure.value)


def test_a_second_terminal_finds_it_says_so_and_imports_nothing_heavy(up, tmp_path):
    folder = up("lab").folder
    script = """
import sys
from kindlab.cli.user_cluster import connecting
with connecting(None, None) as connect:
    connect().api
print(sorted({"kubernetes", "pydantic", "pytest", "kindlab.host.engine"} & set(sys.modules)))"""

    ran = run([sys.executable, "-c", script])

    assert ran.stdout == "[]\n", ran.text
    assert "Context: kind-lab Using the cluster lab, which `kindlab up` made." in ran.text
    assert f"export KUBECONFIG={folder}/kubeconfig-for-people" in ran.stderr
    assert f'export PATH={folder}/bin:"$PATH"' in ran.stderr
    assert (folder / "kubeconfig-for-people").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["", "current-context: ''\ncontexts: [{name: work}]"])
def test_a_kubeconfig_that_selects_no_context_leaves_room_for_it(up, find, theirs, text):
    up("lab")
    theirs.write_text(text)
    assert (find().context, theirs.read_text()) == ("kind-lab", text)


def test_among_several_it_takes_the_one_named_or_the_default_or_lists_them(up, find, monkeypatch):
    up("a"), up("b")
    said = failure_of(find)
    assert "To use the cluster a," in said
    assert "clusters/b/kubeconfig-for-people" in said

    up("kindlab")
    assert find().context == "kind-kindlab"
    assert find(context="kind-a").found.name == "a"
    monkeypatch.setenv("KINDLAB_CLUSTER_NAME", "b")
    assert find().context == "kind-b"


def test_only_a_cluster_of_up_in_the_given_cache_counts(up, find, tmp_path):
    (up("kept-by-a-run").folder / "bin").rmdir()
    assert "get a cluster with `kindlab up`" in failure_of(find)
    up("lab")
    elsewhere = Settings(cache=tmp_path / "other")
    assert "get a cluster with `kindlab up`" in failure_of(lambda: find(settings=elsewhere))


def test_their_own_context_is_never_overridden(up, find, theirs, running):
    up("lab")
    write_kubeconfig(theirs, running)
    assert (find().context, find().found) == ("theirs", None)


@pytest.mark.parametrize(
    ("text", "is_named", "cause"),
    [
        ("", True, "No kubeconfig names a current context."),
        ("current-context: kind-lab", False, "has no context called 'kind-lab'."),
    ],
)
def test_their_faulty_choice_stands_and_it_is_offered(up, find, theirs, text, is_named, cause):
    up("lab")
    theirs.write_text(text)
    said = failure_of(lambda: find(theirs if is_named else None))
    assert cause in said
    assert "To use the cluster lab," in said


@pytest.mark.parametrize("context", ["theirs", "kind-lab"])
def test_it_is_offered_when_theirs_does_not_answer(up, find, theirs, stopped, context):
    up("lab")
    write_kubeconfig(theirs, stopped, context)
    said = failure_of(lambda: find().api)
    assert f"The context {context} cannot be reached." in said
    assert "To use the cluster lab," in said


def test_a_stopped_cluster_of_up_is_started_by_up(up, find, stopped):
    up("lab", stopped)
    assert "Start it again with: kindlab up --cluster-name lab" in failure_of(lambda: find().api)


def test_a_context_with_no_server_names_the_file(find, theirs):
    theirs.write_text("current-context: a\ncontexts: [{name: a, context: {cluster: gone}}]")
    said = failure_of(lambda: find().api)
    assert f"no server for the cluster 'gone'.\nCorrect it in {theirs}." in said


def test_a_kubeconfig_may_be_a_pipe(find, tmp_path, running):
    text = write_kubeconfig(tmp_path / "source", running).read_text()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    assert find(pipe).api.request("GET", "/version") == b"{}"


def test_a_link_is_not_followed_since_relative_paths_start_at_it(find, tmp_path, theirs, running):
    theirs.symlink_to(write_kubeconfig(tmp_path / "target", running))
    assert find().files == (theirs,)


@pytest.mark.full
@pytest.mark.cluster
def test_a_real_cluster_takes_it_for_the_same_user_as_kubectl(kept_cluster, find, theirs):
    config = yaml.safe_load(Path(kept_cluster["kubeconfig"]).read_text())
    other = {"as": "eve", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x/y": ["z"]}}
    config["users"][0]["user"] |= other
    theirs.write_text(yaml.safe_dump(config))
    kubectl = Path(kept_cluster["tools"]) / "kubectl"

    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    ours = json.loads(find().api.request("POST", path, {}))["status"]

    assert ours == run([kubectl, "auth", "whoami", "-o", "json"]).json()["status"]
    assert ours["userInfo"]["username"] == "eve"
    ran = kindlab("follow", "coredns", "-n", "kube-system")
    assert (ran.status, 'User "eve" cannot get' in ran.text) == (3, True), ran.text
