"""What is done with each step."""

import json

import pytest
from support.pages import markdown, planned

from kindlab.pages.plan.model import Step

POD = """apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: nginx:1.27
"""


def bash(*commands):
    return "```bash\n" + "\n".join(commands) + "\n```\n\n"


def yaml(text, info="yaml"):
    return f"```{info}\n{text}```\n\n"


def written(page):
    return [step.command for step in page.steps if step.action == "write"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("vi pod.yaml", "editor"),
        ("kubectl -n a edit deploy web", "editor"),
        ("kubectl exec -it web -- /bin/bash", "interactive"),
        ("kubectl run tmp --rm -ti --image=busybox", "interactive"),
        ("kubectl logs <pod-name>", "<pod-name>"),
        ("kubectl logs POD_NAME", "POD_NAME"),
        ("kubectl create ns <your namespace>", "<your namespace>"),
        ("kubectl get pods -n $TEAM", "$TEAM"),
        ("helm install [NAME] [CHART] [flags]", "syntax"),
        ("kubectl apply -f nowhere.yaml", "nowhere.yaml"),
        ("sudo apt-get install jq", "own machine"),
        ("kind create cluster", "brings its own"),
        ("curl -fsSL https://get.example.com/x | sh", "get.example.com"),
        ("helm repo add shop https://charts.example.org", "charts.example.org"),
        ("kubectl apply -f https://example.com/a.yaml", "example.com"),
    ],
)
def test_what_a_machine_cannot_do_is_skipped_with_its_reason(tmp_path, command, reason):
    (step,) = planned(tmp_path, bash(command)).steps

    assert (step.action, reason in step.reason) == ("skip", True), step.reason


@pytest.mark.parametrize(
    "command",
    [
        "kubectl exec -it web -- sh -c 'echo $HOME <b>x</b>'",
        "echo ls | kubectl exec -i web -- sh",
        "kubectl get pods -o jsonpath='{.items[*].metadata.name}'",
        "kubectl create secret generic s --from-literal=URL=https://example.com",
        "curl http://web.default.svc.cluster.local:8080",
        "echo ${TEAM:-none} > a.txt < /dev/null",
        "cat <<EOF | kubectl apply -f -\nmetadata:\n  name: a\nx: '-> y'\nEOF",
    ],
)
def test_what_only_looks_so_is_run(tmp_path, command):
    assert [step.action for step in planned(tmp_path, bash(command)).steps] == ["run"]


@pytest.mark.parametrize("language", ["powershell", "PowerShell", "pwsh", "cmd", "bat"])
def test_plain_commands_for_windows_run_as_an_alternative(tmp_path, language):
    commands = ["kubectl get pods -l app=web,tier=front", 'helm list --filter "shop"']

    steps = planned(tmp_path, yaml("# Look\n" + "\n".join(commands) + "\n", language)).steps

    assert [(step.command, step.action, step.is_alternative) for step in steps] == [
        (command, "run", True) for command in commands
    ]


@pytest.mark.parametrize(
    ("text", "may_change_the_cluster"),
    [
        ("kubectl create deployment web `\n  --image=nginx\n", True),
        ("kubectl apply -f .\\specs\\web.yaml\n", True),
        ("$pod = kubectl get pods -o name\nkubectl delete $pod\n", True),
        ("kubectl get pods | Select-String web\n", True),
        ("Set-ExecutionPolicy Bypass -Scope Process\n", False),
    ],
)
def test_what_only_windows_understands_is_skipped_as_such(tmp_path, text, may_change_the_cluster):
    (step,) = planned(tmp_path, yaml(text, "powershell")).steps

    assert (step.action, step.is_opaque) == ("skip", may_change_the_cluster)
    assert "Windows" in step.reason


def test_what_is_typed_in_a_pod_does_not_run_outside_it(tmp_path):
    page = planned(tmp_path, bash("kubectl exec -it web -- sh", "rm -r /data", "exit", "ls"))

    assert [step.action for step in page.steps] == ["skip", "skip", "skip", "run"]


@pytest.mark.parametrize(
    ("command", "only_reads"),
    [
        ("kubectl -n a get pods | grep web | wc -l", True),
        ("kubectl exec web -- sh -c 'cat /a; curl -s db'", True),
        ("IP=$(kubectl get pod web -o name)", True),
        ("watch -n 1 kubectl get pods", True),
        ("helm status web", True),
        ("kubectl get pods -o name | xargs kubectl delete", False),
        ("kubectl get pods && kubectl scale deploy web --replicas=2", False),
        ("echo $(kubectl create ns a)", False),
        ("kubectl get pods >> log", False),
        ("kubectl exec web -- sh -c 'echo a >> /log'", False),
        ("kubectl exec db -- redis-cli incr n", False),
        ("kubectl run t --rm -i --image=busybox -- ls", False),
        ("curl -X POST http://web", False),
        ("curl -sd a=1 http://web", False),
        ("n=$((n + 1))", False),
        ("./check.sh", False),
    ],
)
def test_only_what_surely_reads_may_be_repeated(command, only_reads):
    assert Step(1, command).effects.only_reads == only_reads


@pytest.mark.parametrize(
    "text",
    [
        f"Tạo tệp **web.yaml**:\n\n{yaml(POD)}",
        f"web.yamlを作成します。\n\n{yaml(POD)}",
        yaml(POD, 'yaml title="web.yaml"'),
        yaml(f"# web.yaml\n{POD}"),
        f"{yaml(POD)}Save this as `web.yaml`.\n",
        f"Here it is:\n\n{yaml(POD)}{bash('kubectl apply -f web.yaml')}",
        f"{bash('vi web.yaml')}{yaml(POD)}",
        f"```console\n$ cat web.yaml\n{POD}```\n",
    ],
)
def test_block_is_written_to_the_file_that_the_page_names(tmp_path, text):
    assert written(planned(tmp_path, text)) == ["web.yaml"]


def test_later_version_of_a_file_is_found_by_its_short_name_or_its_object(tmp_path):
    text = f"In `app/web.yaml`:\n\n{yaml(POD)}Now `web.yaml`:\n\n{yaml(POD)}And so:\n\n{yaml(POD)}"

    assert written(planned(tmp_path, text)) == ["app/web.yaml"] * 3


@pytest.mark.parametrize("part", ["spec:\n  replicas: 2\n", POD + "...\n", "image: nginx:2\n"])
def test_part_of_a_file_never_replaces_it(tmp_path, part):
    page = planned(tmp_path, f"`web.yaml`:\n\n{yaml(POD)}Change `web.yaml`:\n\n{yaml(part)}")

    assert [step.action for step in page.steps] == ["write", "skip"]
    assert "part of web.yaml" in page.steps[1].reason


def test_file_that_is_saved_under_one_name_and_applied_under_another_is_tried(tmp_path):
    page = planned(tmp_path, f"`web.yaml`:\n\n{yaml(POD)}{bash('kubectl apply -f pod.yaml')}")

    assert [step.action for step in page.steps] == ["write", "run"]


def test_images_come_from_commands_blocks_and_files(tmp_path):
    (tmp_path / "db.yaml").write_text(POD.replace("nginx:1.27", "redis:7"))
    commands = [
        "kubectl apply -f web.yaml -f db.yaml",
        "kubectl run a --image busybox",
        "kubectl set image pod/a a=ghcr.io/acme/a:2",
    ]

    page = planned(tmp_path, f"`web.yaml`:\n\n{yaml(POD)}{bash(*commands)}")

    assert page.images == ["busybox:latest", "ghcr.io/acme/a:2", "nginx:1.27", "redis:7"]


def test_tag_whose_pull_the_page_shows_failing_is_not_loaded(tmp_path):
    commands = "kubectl run a --image=nginx:1.16", "kubectl set image pod/a a=nginx:1.161"

    page = planned(
        tmp_path, bash(*commands, "kubectl get pods", "a   0/1   ImagePullBackOff   0   9s")
    )

    assert (page.images, page.missing_images) == (["nginx:1.16"], {"nginx:1.161"})


def test_page_gets_the_files_that_it_names_or_has_beside_it_and_no_others(tmp_path):
    root = tmp_path / "course"
    names = ["a/beside.txt", "a/files/linked.yaml", "a/other/x", "base/k.yaml", "top.txt", "a/.env"]
    for name in [*names, "a/solution/done.yaml", "../outside.yaml"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    commands = bash(
        "mkdir solution", "cat ../../outside.yaml .env", "kubectl apply -k ../base -f solution"
    )

    page = planned(root, f"[This](files/linked.yaml).\n\n{commands}", "a/page.md")

    assert sorted(page.copies) == ["../base/k.yaml", "beside.txt", "linked.yaml"]


def test_killercoda_steps_continue_one_another(tmp_path):
    steps = [{"text": "one.md"}, {"text": "two.md"}]
    (tmp_path / "index.json").write_text(json.dumps({"details": {"steps": steps}}))
    (tmp_path / "one.md").write_text(bash("NAME=web"))

    page = planned(tmp_path, bash("echo $NAME"), "two.md")

    assert ([each.id for each in page.sequence], page.steps[0].action) == (
        ["one.md", "two.md"],
        "run",
    )


def test_plan_gives_the_documented_json_and_needs_no_engine(course):
    course.add("docs/a.md", markdown(bash("kubectl run a --image=nginx", "vi x")))

    ran = course.kindlab("plan", "docs", "--json", env={"PATH": ""})

    (page,) = ran.json()["pages"]
    assert (page["path"], page["images"]) == ("docs/a.md", ["nginx:latest"])
    assert [(s["line"], s["command"], s["action"], s["reason"]) for s in page["steps"]] == [
        (2, "kubectl run a --image=nginx", "run", None),
        (3, "vi x", "skip", "It opens an editor."),
    ]


@pytest.mark.parametrize("command", ["plan", "run", "list"])
def test_wrong_page_is_refused_at_once(course, command):
    course.add("first.md", "x" * 600_000)

    missing, large = (course.kindlab(command, name) for name in ("frist.md", "first.md"))

    assert (missing.status, "Did you mean first.md?" in missing.text) == (2, True)
    assert (large.status, "512 KB" in large.text) == (2, True)


def test_plan_shows_the_other_pages_before_it_refuses_one(course):
    course.add("docs/a.md", "x" * 600_000)
    course.add("docs/b.md", bash("ls"))

    ran = course.kindlab("plan", "docs")

    assert (ran.status, "512 KB" in ran.text, "1 to run" in ran.text) == (2, True, True)


def test_listed_pages_are_claims_of_the_course(course):
    course.add("kindlab.toml", 'pages = ["docs/**/*.md"]')
    course.add("docs/deep/a.md", bash("ls"))
    course.add("docs/index.md", "No command.")
    course.write('@claim("It holds.")\ndef test_it(helm):\n    assert helm("version")')

    listed = course.kindlab("list", "--json").json()["claims"]
    course.add("kindlab.toml", 'pages = ["doc/*.md"]')

    assert [claim["id"] for claim in listed] == ["demo/it", "docs/deep/a.md"]
    assert "matches no page" in course.kindlab("list").text
