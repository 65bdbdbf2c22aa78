import time
from email.utils import formatdate

import pytest
from support.internet import Internet
from support.servers import RESET, SILENCE, Reply, Server, cut_short, in_turn

from kindlab.errors import Unavailable
from kindlab.host import network

FAULTS = {
    "reset": (RESET, "the connection failed"),
    "silence": (SILENCE, "did not answer in time"),
    "cut": (cut_short(b"whole"), "was cut short"),
    "408": (Reply(status=408), "answered 408"),
    "429": (Reply(status=429), "limits how often"),
    "GitHub's 403": (Reply(status=403, headers={"Retry-After": "1"}), "limits how often"),
    "502": (Reply(status=502), "answered 502"),
}


@pytest.fixture
def server():
    with Server() as started:
        yield started


def fetch(url, read_seconds=30):
    return network.Client((30, read_seconds)).content(url)


@pytest.mark.parametrize("fault", FAULTS)
def test_passing_fault_is_outlasted(server, pauses, fault):
    url = server.serve("/file", in_turn(FAULTS[fault][0], FAULTS[fault][0], b"whole"))

    assert fetch(url, 1 if fault == "silence" else 30) == b"whole"


@pytest.mark.parametrize("fault", FAULTS)
def test_lasting_fault_is_named_with_its_host_after_six_attempts(server, pauses, fault):
    reply, cause = FAULTS[fault]

    with pytest.raises(Unavailable, match=cause) as failure:
        fetch(server.serve("/file", reply), 0.1 if fault == "silence" else 30)

    assert (server.url in failure.value.cause, len(pauses)) == (True, 5)


def test_pauses_double(server, pauses):
    with pytest.raises(Unavailable):
        fetch(server.serve("/file", RESET))

    assert pauses == pytest.approx([0.3, 0.55, 1.05, 2.05, 4.05], abs=0.051)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_is_obeyed(server, pauses, status, form):
    asked = "40" if form == "seconds" else formatdate(time.time() + 40, usegmt=True)
    limited = Reply(status=status, headers={"Retry-After": asked})

    assert fetch(server.serve("/file", in_turn(limited, b"whole"))) == b"whole"
    assert pauses == [pytest.approx(40, abs=0 if form == "seconds" else 20)]


@pytest.mark.parametrize("asked", ["soon", "-1", "1.5", ""])
def test_retry_after_that_cannot_be_read_is_passed_over(server, pauses, asked):
    limited = Reply(status=429, headers={"Retry-After": asked})

    assert fetch(server.serve("/file", in_turn(limited, b"whole"))) == b"whole"


def test_limit_that_lasts_hours_is_told_at_once(server, pauses):
    with pytest.raises(Unavailable, match="pause of 120 min"):
        fetch(server.serve("/file", Reply(status=429, headers={"Retry-After": "7200"})))

    assert pauses == []


@pytest.mark.parametrize("status", [401, 403, 404])
def test_refusal_is_not_repeated(server, status):
    with pytest.raises(network.Refused, match=f"answered {status}"):
        fetch(server.serve("/file", Reply(status=status)))

    assert len(server.requests) == 1


def test_after_a_redirect_the_host_at_fault_is_named(server, pauses):
    with Server() as storage:
        moved = Reply(status=307, headers={"Location": storage.serve("/blob", RESET) + "?sig=s3"})
        with pytest.raises(Unavailable, match=f"Cannot fetch {storage.url}/blob: "):
            fetch(server.serve("/file", moved))


def test_certificate_that_is_not_trusted_is_not_tried_again(tmp_path, monkeypatch, pauses):
    with Internet(tmp_path / "tls") as internet:
        for name, value in internet.as_proxy().items():
            monkeypatch.setenv(name, value)
        with pytest.raises(Unavailable, match=r"(?s)ghcr.io/: its certificate.*REQUESTS_CA_BUNDLE"):
            fetch("https://ghcr.io/")

    assert pauses == []


def test_one_connection_serves_answers_and_refusals_alike(server):
    client, url = network.Client(), server.serve("/file", b"whole")
    server.serve("/private", Reply(b"Who are you?", 401))

    client.content(url)
    with pytest.raises(network.Refused):
        client.content(f"{server.url}/private")
    client.content(url)

    assert len({request.connection for request in server.requests}) == 1


@pytest.mark.parametrize("fault", ["reset", "silence", "429"])
def test_one_fault_is_no_outage(server, pauses, fault):
    assert network.outage(server.serve("/", in_turn(FAULTS[fault][0], b"")), 3) == ""
