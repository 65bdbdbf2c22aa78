"""What counts as a difference, and what --update makes of one."""

import re
from datetime import datetime

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.pages import planned

from kindlab.pages import account, update
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.match.volatile import Context
from kindlab.pages.plan.model import Step
from kindlab.pages.read.session import Line
from kindlab.pages.run.judging import judge
from kindlab.pages.run.terminal import Printed

seeded = settings(derandomize=True, database=None, max_examples=200, deadline=None)
MATCHER = Matcher(
    Context(nodes=("lab-control-plane",), typed="nodePort: 30080\n10.9.8.7"), {"mine"}
)


def judged(shown, real, command="kubectl get pods", status=0):
    lines = [Line(number, text) for number, text in enumerate(shown.split("\n"), 1)]
    return judge(Step(1, command, shown=lines if shown else []), Printed(real, status), MATCHER, [])


def drawn(length):
    return st.text("bcdfghjklmnpqrstvwxz2456789", min_size=length, max_size=length)


moments = st.datetimes(datetime(2015, 1, 1), datetime(2035, 1, 1))
VOLATILE = {
    "age": st.from_regex(r"[1-9][0-9]?(s|m|h|d|m[1-9]s|d[1-9]h)", fullmatch=True),
    "hash": drawn(10) | drawn(9),
    "suffix": drawn(5).filter(lambda it: it not in {"https", "smtps"}),
    "ip": st.tuples(*[st.integers(10, 250)] * 2).map(lambda it: "10.244.{}.{}".format(*it)),
    "port": st.integers(30100, 32767).map(str),
    "uid": st.uuids().map(str),
    "iso": moments.map(lambda it: f"{it:%Y-%m-%dT%H:%M:%SZ}"),
    "rfc": moments.map(lambda it: f"{it:%a, %d %b %Y %H:%M:%S} +0100"),
    "ctime": moments.map(datetime.ctime),
}
# As kubectl 1.34 and Helm 4 print them, with | between the columns.
OUTPUTS = {
    "kubectl get pods -o wide": """NAME|READY|STATUS|RESTARTS|AGE|IP
        web-{hash}-{suffix}|1/1|Running|0|{age}|{ip}
        web-{hash}-{suffix}|0/1|Completed|2|{age}|{ip}
        db-0|2/2|Running|0|{age}|{ip}""",
    "kubectl get svc": """NAME|TYPE|CLUSTER-IP|PORT(S)|AGE
        web|NodePort|{ip}|80:{port}/TCP|{age}""",
    "kubectl get pvc": """NAME|STATUS|VOLUME|CAPACITY|AGE
        data|Bound|pvc-{uid}|1Gi|{age}""",
    "kubectl describe deploy web": """Name:|web
        CreationTimestamp:|{rfc}
        cpu:|500m
        Liveness:|delay=5s timeout=1s
        NewReplicaSet:|web-{hash} (3/3 replicas created)""",
    "kubectl get cm a -o yaml": """apiVersion: v1
        creationTimestamp: "{iso}"
        interval: 30s
        uid: {uid}""",
    "helm status web": """NAME: web
        LAST DEPLOYED: {ctime}
        STATUS: deployed
        REVISION: 2""",
}


@st.composite
def printed(draw, template):
    text = re.sub(r"\{(\w+)\}", lambda found: draw(VOLATILE[found[1]]), template)
    rows, gap = [line.strip().split("|") for line in text.splitlines()], draw(st.integers(2, 6))
    widths = [max(map(len, column)) + gap for column in zip(*rows, strict=True)]
    return ["".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@st.composite
def changed(draw, template):
    """The same with a row more or less, or with one of its lasting words changed."""
    rows = template.splitlines()
    at = draw(st.integers(1, len(rows) - 1))
    lasting = list(re.finditer(r"(?<![{\w])\w+(?![}\w])", rows[at]))
    found = draw(st.sampled_from(lasting))
    word = str(int(found[0]) + 1) if found[0].isdigit() else f"{found[0]}e"
    reworded = rows[at][: found.start()] + word + rows[at][found.end() :]
    rows[at : at + 1] = draw(st.sampled_from([[], [rows[at]] * 2, [reworded]]))
    return "\n".join(rows)


@seeded
@given(st.data(), st.sampled_from(list(OUTPUTS)))
def test_output_matches_itself_with_its_volatile_parts_redrawn(data, command):
    shown, real = (data.draw(printed(OUTPUTS[command])) for _ in range(2))
    if "pods" in command and data.draw(st.booleans()):
        real[1:3] = real[2], real[1]

    assert judged("\n".join(shown), "\n".join(real), command).status == "matched"


@seeded
@given(st.data(), st.sampled_from(list(OUTPUTS)), st.booleans())
def test_no_other_change_matches(data, command, is_on_the_page):
    templates = [OUTPUTS[command], data.draw(changed(OUTPUTS[command]))]
    real, shown = (data.draw(printed(each)) for each in templates[:: 1 if is_on_the_page else -1])

    assert judged("\n".join(shown), "\n".join(real), command).status == "differs"


@seeded
@given(st.data(), st.sampled_from(list(OUTPUTS)), st.sampled_from(["\n", "\r\n"]))
def test_update_mends_any_change_and_no_other_line(tmp_path_factory, data, command, end):
    shown = data.draw(printed(data.draw(changed(OUTPUTS[command]))))
    real = "\n".join(data.draw(printed(OUTPUTS[command])))
    assume(len(shown) > 1)
    before, after = f"\ufeff- Ré:{end}{end}  ```{end}  $ {command}{end}", f"  ```{end}Fin"
    text = before + "".join(f"  {line}{end}" for line in shown) + after

    new = updated(tmp_path_factory.mktemp("page"), text, real)

    assert (new.startswith(before), new.endswith(after)) == (True, True)
    assert sum(f"  {line}{end}" not in new for line in shown) <= 1
    assert new.count("\n") == new.count(end)
    (step,) = planned(tmp_path_factory.mktemp("page"), new.encode()).steps
    assert judge(step, Printed(real), MATCHER, []).status == "matched"


def updated(folder, text, real, status=0):
    page = planned(folder, text.encode())
    outcome = judge(page.steps[0], Printed(real, status), MATCHER, [])
    outcome.typed = page.steps[0].command
    edits = account.of([outcome]).edits.get(0, [])
    return update.applied(page.file, edits).decode()


@pytest.mark.parametrize(
    ("shown", "real", "command"),
    [
        ("a\n...\nd", "a\nb\nc\nd", "cat f"),
        ("a\n[...]", "a", "cat f"),
        (
            "NAME  READY ...\nweb   1/1   ...",
            "NAME READY STATUS\nweb 1/1 Running",
            "kubectl get po",
        ),
        ("id: 3f2a...", "id: 3f2a9c", "cat f"),
        (
            "web-abc123-xyz12   1/1   5m",
            "web-5d8f7c6b9-x7k2p   1/1   3s",
            "kubectl get po --no-headers",
        ),
        ("<pod-name>   Running", "web   Running", "kubectl get po"),
        ("Node: minikube/192.168.49.2", "Node: lab-control-plane/10.89.0.2", "cat f"),
        ("Server: x  <---- look here", "Server: x", "cat f"),
        ("web 1/1 Running 1 (5m ago) 9m", "web 1/1 Running 1 (2s ago) 4s", "kubectl get po"),
        (
            "web 0/1 CrashLoopBackOff 7 9m",
            "web 0/1 CrashLoopBackOff 1 (2s ago) 4s",
            "kubectl get po",
        ),
        ("web 0/1 ErrImagePull 0 9m", "web 0/1 ImagePullBackOff 0 4s", "kubectl get po"),
        ("Limits:\n  cpu: 1", "Name: a\n Limits:\n   cpu: 1\nEvents:", "kubectl describe po a"),
        ("NAME  READY\na  1/1", "NAME  READY\na     1/1\nmine  1/1", "kubectl get po"),
        ("B=2\nA=1", "A=1\nHOME=/\nB=2", "kubectl exec web -- env"),
        ("b  a\nc", "a  b  c", "ls"),
        ("hello", 'Unable to use a TTY - x\nhello\npod "t" deleted', "kubectl run t -it --rm -- x"),
        ("web 0/1 ContainerCreating 0 1s", "web 1/1 Running 0 4s", "kubectl get po"),
        ("31999", "30555", "kubectl get svc a -o jsonpath={..nodePort}"),
    ],
)
def test_these_agree(shown, real, command):
    assert judged(shown, real, command).status == "matched"


@pytest.mark.parametrize(
    ("shown", "real", "command"),
    [
        ("a\n...\nd", "a\nb\nc", "cat f"),
        ("b\na", "a\nb", "cat f"),
        ("A=1\nB=2", "A=1\nHOME=/", "kubectl exec web -- env"),
        ("NAME  READY\nb  1/1\na  1/1", "NAME  READY\na  1/1\nb  1/1", "kubectl get po"),
        ("STATUS: DEPLOYED", "STATUS: deployed", "helm status a"),
        ("NAME: a", "level=WARN msg=deprecated\nNAME: a", "helm install a . --dry-run"),
        ("NAME  CPU   AGE\na     250m  5s", "NAME  CPU   AGE\na     500m  5s", "kubectl get x"),
        ("250m", "500m", "kubectl get po -o jsonpath={..cpu}"),
        ("web-cache", "web-x7k2p", "kubectl get po"),
        ("api-5d8f7c6b9-x7k2p", "web-5d8f7c6b9-x7k2p", "kubectl get po"),
        ("80:30081/TCP", "80:30080/TCP", "kubectl get svc"),
        ("nameserver 10.1.1.1", "nameserver 10.9.8.7", "cat f"),
        ("nginx:1.16.0", "nginx:1.16.1", "cat f"),
        ("web <none>", "web 80", "kubectl get x"),
        ("web 1/1 Running 0 9m", "web 1/1 Running 1 (2s ago) 4s", "kubectl get po"),
        ("web 0/1 Pending 0 5m", "web 1/1 Running 0 4s", "kubectl get po"),
        ("api 0/1 ContainerCreating 0 1s", "web 1/1 Running 0 4s", "kubectl get po"),
    ],
)
def test_these_differ(shown, real, command):
    assert judged(shown, real, command).status == "differs"


@pytest.mark.parametrize(
    ("shown", "real", "exit_status", "status"),
    [
        ("", "Error from server: no", 1, "failed"),
        ("a created", "Error from server: no", 1, "failed"),
        ("Error from server: no", "Error from server: no", 1, "matched"),
        ("Error from server: no", "Error from server: never", 1, "differs"),
        ("Error from server: no", "a created", 0, "failed"),
        ("...", "Error from server: no", 1, "failed"),
    ],
)
def test_failure_is_expected_only_where_the_page_shows_it(shown, real, exit_status, status):
    assert judged(shown, real, "kubectl create ns a", exit_status).status == status


@pytest.mark.parametrize(
    ("command", "real", "status"),
    [
        ("kubectl get pods | grep web", "", "ran"),
        ("kubectl get pdos | grep web", "error: no such resource", "failed"),
        ("kubectl exec a -- nslookup web", "Name: web\ncommand terminated with exit code 1", "ran"),
        ("kubectl exec a -- nslookup web", "command terminated with exit code 1", "failed"),
    ],
)
def test_status_1_may_be_an_answer(command, real, status):
    assert judged("", real, command, 1).status == status


def test_update_leaves_an_included_output_alone(tmp_path):
    (tmp_path / "session.txt").write_text("$ echo new\nold\n")
    page = planned(tmp_path, '~~~\n--8<-- "session.txt"\n~~~\n')

    edits = update.edits_for(judge(page.steps[0], Printed("new"), MATCHER, []).comparison)

    assert ([edit.new for edit in edits], update.fit(page.file, edits)) == ([("new",)], False)


def test_update_keeps_the_authors_ages_names_and_elisions(tmp_path):
    page = "```\n$ kubectl get pods\n{}\n...\n```\n"
    shown = "NAME          STATUS    AGE\nweb-7b9c4     Waiting   12d   # this one"
    real = "NAME        STATUS    AGE\nweb-x7k2p   Running   3s\ndb          Running   3s"

    new = updated(tmp_path, page.format(shown), real)

    assert new == page.format(shown.replace("Waiting", "Running"))


@pytest.mark.parametrize(
    ("command", "real", "status"),
    [
        ("kubectl get secret s -o jsonpath='{.data.p}' | base64 -d", "hunter", 0),
        ("kubectl get secret s -o yaml", "data:\n  p: aHVudGVyMg==\nkind: Secret", 0),
        ("kubectl create token default", "abc", 0),
        ("cat settings", "password: hunter22", 0),
        ("kubectl get pods", "Error from server: no", 1),
        ("cat notes", "```\nbroken out", 0),
        ("cat notes", "$ kubectl delete ns a", 0),
        ("cat notes", "data:\nkubectl delete ns a", 0),
    ],
)
def test_update_writes_no_secret_no_failure_and_no_markup(tmp_path, command, real, status):
    text = f"```\n$ {command}\ndata:\n  p: b2xk\n```\n"

    assert updated(tmp_path, text, real, status) == text
