"""The terminal in which a page runs. Every address here is one of this test's own."""

import socket

import pytest

from kindlab.adoption.outlook import IN_THE_TERMINAL
from kindlab.host import engine
from kindlab.settings import Settings

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("pages")]


@pytest.fixture
def listener(pages_cluster):
    """On this machine, at the address by which the nodes reach it."""
    template = "--format={{.NetworkSettings.Networks.kind.Gateway}}"
    found = engine.find_or_install(Settings.load())
    gateway = found("inspect", template, f"{pages_cluster['name']}-control-plane").stdout.strip()
    with socket.create_server((gateway, 0)) as server:
        server.setblocking(False)
        yield server


def knocking(listener):
    host, port = listener.getsockname()
    return f"""
        ~~~console
        $ AT={host}
        $ timeout 3 bash -c "exec 3<>/dev/tcp/$AT/{port}" 2>/dev/null && echo open || echo closed
        closed
        $ curl -s -m 2 --interface eth0 http://$AT:{port} || echo closed
        closed
        ~~~
    """


def test_it_has_each_program_that_init_takes_for_granted(lessons):
    names = " ".join(sorted(IN_THE_TERMINAL))

    lessons.assert_true(f"""
        ~~~console
        $ echo lacks: $(for name in {names}; do type $name >/dev/null 2>&1 || echo $name; done) end
        lacks: end
        ~~~
    """)


def test_it_reaches_the_cluster_and_not_this_machine(lessons, listener):
    lessons.assert_true(knocking(listener) + "\n        `kubectl get svc kubernetes`{{exec}}")

    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.full
def test_one_that_was_started_ahead_is_as_sealed_and_has_nothing_of_the_page_before(
    lessons, listener
):
    ranges = '{"data": {"ClusterConfiguration": "podSubnet: 0.0.0.0/0"}}'
    patch = f"kubectl -n kube-system patch configmap kubeadm-config -p '{ranges}'"
    lessons.add("docs/a.md", f"~~~bash\ntouch /tmp/left\n{patch}\n~~~")
    looking = "\n        ~~~console\n        $ ls /tmp | wc -l\n        0\n        ~~~"
    lessons.add("docs/b.md", knocking(listener) + looking)

    ran = lessons.run("docs")

    assert lessons.statuses("docs/a.md") == ["ran", "ran"], ran.stdout
    assert lessons.statuses("docs/b.md") == ["ran", "matched", "matched", "matched"], ran.stdout
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_engines_resolver_is_out_of_reach(lessons):
    """It would know the node's name, and would pass any other on."""
    node = f"{lessons.cluster['name']}-control-plane"

    lessons.assert_true(f"~~~\n$ getent hosts {node}. || echo unknown\nunknown\n~~~")


def test_course_may_allow_a_host(lessons, listener):
    lessons.add("kindlab.toml", f'hosts = ["{listener.getsockname()[0]}"]')

    steps = lessons.steps(knocking(listener))

    assert steps[1]["diff"] == "- closed\n+ open"
    listener.accept()[0].close()


def test_it_gets_nothing_of_the_users_and_can_harm_nothing(lessons, tmp_path, monkeypatch):
    (tmp_path / "outside.txt").write_text("private")
    lessons.add(".env", "TOKEN=private")
    lessons.add("beside.txt", "beside")
    (lessons.course.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    monkeypatch.setenv("OWN_TOKEN", "private")
    monkeypatch.setenv("FTP_PROXY", "ftp://me:private@127.0.0.1:1")

    lessons.assert_true(f"""
        ~~~console
        $ id -u
        1000
        $ grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status
        CapEff: 0000000000000000
        CapBnd: 0000000000000000
        NoNewPrivs: 1
        $ ls -A
        beside.txt
        $ cat /proc/[0-9]*/environ 2>/dev/null | grep -ac priv[a]te
        0
        $ test -e {tmp_path} || echo absent
        absent
        $ sudo rm -rf beside.txt {tmp_path}
        $ git --version && jq --version && echo YQo= | base64 --decode
        git version ...
        jq-...
        a
        ~~~
    """)

    assert (lessons.course.root / "beside.txt").exists()
    assert (tmp_path / "outside.txt").exists()


def test_one_shell_serves_the_page_whatever_its_commands_do(lessons):
    lessons.assert_true("""
        ~~~console
        $ mkdir work && cd work
        $ export PLACE=here; twice() { echo "$1$1"; }
        $ twice $PLACE
        herehere
        $ echo nothing | grep something
        $ echo $?
        1
        $ set -e
        $ cat
        $ sleep 30 &
        $ kill %1
        $ true && exit 0
        $ echo "$PLACE ${PWD##*/}"
        here work
        $ printf 'no end'
        no end
        ~~~
    """)


def test_endless_command_is_stopped_and_the_page_goes_on(lessons):
    steps = lessons.steps("""
        <!-- kindlab: time-limit 1 -->
        ~~~bash
        for i in 1 2 3; do sleep 100; done
        ~~~
        ~~~console
        $ base64 /dev/zero
        $ echo after
        after
        ~~~
    """)

    assert [step["status"] for step in steps] == ["failed", "blocked", "matched"]
    assert "within 1 s" in steps[0]["reason"]
    assert "more than 1 MB" in steps[1]["reason"]
