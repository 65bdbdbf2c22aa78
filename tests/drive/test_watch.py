from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from support.mock_api import DROP, END, event, mock_api

from kindlab.drive import watch as watch_module
from kindlab.drive.api import ApiRefusal
from kindlab.drive.watch import Watch, WatchExpired
from kindlab.errors import EnvironmentFailure


def pod(name, version):
    return {"metadata": {"name": name, "uid": name, "resourceVersion": str(version)}}


def changed(version):
    return event("MODIFIED", pod("a", version))


def first(count, watch):
    return [
        " ".join(f"{item.metadata.name}{item.metadata.resourceVersion}" for item in state)
        for state in islice(watch, count)
    ]


def resumed_from(server):
    return [query["resourceVersion"] for query in server.watches]


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setattr(watch_module, "_PAUSE", 0.001)
    with mock_api(tmp_path) as (server, api):
        server.listed = [pod("a", 1)]
        yield server, Watch(api, "pods", "app=web")


def test_list_comes_first_and_then_every_change(served):
    server, watch = served
    server.send(event("ADDED", pod("b", 2)) + changed(3), event("DELETED", pod("a", 4)))
    assert first(4, watch) == ["a1", "a1 b2", "a3 b2", "b2"]
    assert resumed_from(server) == ["1"]


def test_request_keeps_the_selector_and_has_a_time_limit(served):
    server, watch = served
    server.send(changed(2))
    first(2, watch)
    assert server.watches[0]["labelSelector"] == "app=web"
    assert int(server.watches[0]["timeoutSeconds"]) > 0


def test_event_in_several_pieces_is_put_together(served):
    server, watch = served
    server.send(changed(2)[:20], changed(2)[20:])
    assert first(2, watch) == ["a1", "a2"]


@pytest.mark.parametrize(
    "interruption",
    [[END], [DROP], [changed(3)[:20], DROP], [event("ERROR", {"code": 500}), END]],
    ids=["ended", "dropped", "cut short", "server error"],
)
def test_interrupted_watch_resumes_after_the_last_whole_event(served, interruption):
    server, watch = served
    server.send(changed(2), *interruption, changed(3))
    assert first(3, watch) == ["a1", "a2", "a3"]
    assert resumed_from(server) == ["1", "2"]


def test_bookmark_moves_the_resumption_and_is_no_state(served):
    server, watch = served
    server.send(event("BOOKMARK", {"metadata": {"resourceVersion": "7"}}), END, changed(8))
    assert first(2, watch) == ["a1", "a8"]
    assert resumed_from(server) == ["1", "7"]


def test_busy_server_is_asked_again(served):
    server, watch = served
    server.send(429, 503, changed(2))
    assert first(2, watch) == ["a1", "a2"]


def test_any_number_of_drops_is_survived_while_events_come(served):
    server, watch = served
    for version in range(2, 22):
        server.send(changed(version), DROP)
    assert first(21, watch) == [f"a{version}" for version in range(1, 22)]


@pytest.mark.parametrize("expiry", [410, event("ERROR", {"code": 410})], ids=["status", "event"])
def test_expiry_fails_rather_than_skip_states(served, expiry):
    server, watch = served
    server.send(expiry)
    with pytest.raises(WatchExpired, match="forgot some changes"):
        list(watch)


def test_lasting_outage_ends_the_watch(served):
    server, watch = served
    server.send(*[503] * 100)
    with pytest.raises(EnvironmentFailure, match=r"failed 8 times in a row\..*503"):
        list(watch)


def test_forbidden_watch_is_not_tried_again(served):
    server, watch = served
    server.send(403)
    with pytest.raises(ApiRefusal, match="403"):
        list(watch)
    assert len(server.watches) == 1


def test_stop_ends_a_watch_that_waits_for_a_silent_server(served):
    server, watch = served
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(first, 5, watch)
        assert server.idle.wait(20)
        watch.stop()
        assert reading.result(20) == ["a1"]  # a read that was left blocked would last 30 s
    assert len(server.watches) == 1
