"""No call in the source may wait without end on a program or a server."""

import ast
from pathlib import Path

import kindlab

SOURCE = Path(kindlab.__file__).parent
# `process.run` and `Api.stream` take a limit by their signatures, so only their own calls are open.
MAY_START_PROGRAMS = {"host/process.py", "host/orphans.py"}
BLOCKING = {"subprocess", "requests", "urllib", "socket"}
# The system's resolver has limits of its own.
HARMLESS = {"socket.socket", "socket.create_server", "socket.gethostbyname_ex", "requests.Session"}
ENDED_FROM_OUTSIDE = {
    "plugin/watchdog.py",  # by the monitor
    "plugin/worker_channel.py",  # by the controller's own time limits
}


def calls():
    for file in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call):
                yield file.relative_to(SOURCE).as_posix(), ast.unparse(node.func), node


def test_every_direct_call_to_a_program_or_server_has_a_timeout():
    direct = [
        (f"{file}:{node.lineno}", "timeout" in {keyword.arg for keyword in node.keywords})
        for file, name, node in calls()
        if (name.partition(".")[0] in BLOCKING or name.endswith("_session.request"))
        and name not in HARMLESS
        and file not in MAY_START_PROGRAMS
    ]

    assert direct
    assert [place for place, has_limit in direct if not has_limit] == []


def test_nothing_that_blocks_is_imported_under_a_name_that_would_hide_it():
    hidden = [
        f"{file.name}:{node.lineno}"
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if (isinstance(node, ast.ImportFrom) and node.module in BLOCKING | {"urllib.request"})
        or (isinstance(node, ast.alias) and node.name in BLOCKING and node.asname)
    ]
    assert hidden == []


def test_every_repeated_attempt_has_an_end():
    endless = {
        file
        for file, name, node in calls()
        if name == "Retrying" and "stop" not in {keyword.arg for keyword in node.keywords}
    }
    assert endless == ENDED_FROM_OUTSIDE


def test_only_the_transport_sends_to_a_cluster_and_it_sets_a_limit():
    sending = [
        (file, "timeout" in {keyword.arg for keyword in node.keywords})
        for file, name, node in calls()
        if name.endswith(("call_api", ".urlopen"))
    ]
    assert sending == [("drive/transport.py", True)]
