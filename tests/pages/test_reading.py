"""The forms in which pages give their commands and outputs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pages import markdown, planned

from kindlab.errors import UsageError
from kindlab.pages.read.page_file import MOST_BYTES

GET, ROWS = "kubectl get pods", "NAME   READY\nweb    1/1"
seeded = settings(derandomize=True, database=None, max_examples=150, deadline=None)


def read(page):
    return [(step.command, step.shown_text) for step in page.steps if step.action == "run"]


def indented(text, prefix):
    return "".join(prefix + line + "\n" for line in text.splitlines())


def fenced(text, language="console"):
    return f"```{language}\n{text}\n```\n"


BLOCKS = {
    "a prompt": fenced(f"$ {GET}\n{ROWS}"),
    "a host's prompt": fenced(f"me@box:~/lab$ {GET}\n{ROWS}", ""),
    "a bracketed prompt": fenced(f"[me@box lab]$ {GET}\n{ROWS}", "text"),
    "root's prompt": fenced(f"# {GET}\n{ROWS}", "bash"),
    "a quotation's prompt": fenced(f"> {GET}\n{ROWS}", "sh"),
    "no prompt": fenced(f"# Look.\n{GET}\n{ROWS}", "sh"),
    "a later block": fenced(GET, "shell") + "\nほら:\n\n" + fenced(ROWS, ""),
    "output fenced as bash": fenced(GET, "bash") + "\nVeja só.\n\n" + fenced(ROWS, "bash"),
    "a heading for the output": fenced(GET, "sh") + "### Expected output\n" + fenced(ROWS, ""),
    "tildes": f"~~~sh\n{GET}\n~~~\n~~~\n{ROWS}\n~~~\n",
    "Killercoda": f"```plain\n{GET}\n```{{{{exec}}}}\n\n" + fenced(ROWS, ""),
    "a shortcode for a fence": f"{{{{< text bash >}}}}\n$ {GET}\n{ROWS}\n{{{{< /text >}}}}\n",
}
CONTAINERS = {
    "none": lambda text: text,
    "front matter": lambda text: f"---\ntitle: T\nrun: |\n    kubectl get x\n---\n{text}",
    "a list": lambda text: "1. Do.\n\n" + indented(text, "   "),
    "a list, indented too far": lambda text: "- Do.\n\n" + indented(text, " " * 8),
    "a quotation": lambda text: indented(text, "> "),
    "details": lambda text: f"<details><summary>Show</summary>\n<p>\n{text}</p>\n</details>\n",
    "an admonition": lambda text: '!!! note "N"\n' + indented(text, "    "),
    "a tab": lambda text: '=== "Linux"\n\n' + indented(text, "    "),
    "a directive": lambda text: f":::tip\n{text}:::\n",
    "JSX": lambda text: (
        f'<Tabs>\n  <TabItem value="a">\n{indented(text, "    ")}  </TabItem>\n</Tabs>\n'
    ),
    "a shortcode": lambda text: f"{{{{% alert %}}}}\n{text}{{{{% /alert %}}}}\n",
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_block_is_read_in_every_container_at_its_own_line(tmp_path, container):
    for name, block in BLOCKS.items():
        text = CONTAINERS[container](block)

        page = planned(tmp_path, text.encode())

        assert read(page) == [(GET, ROWS)], name
        lines, step = text.splitlines(), page.steps[0]
        assert GET in lines[step.line - 1]
        assert all(line.text in lines[line.number - 1] for line in step.shown)


@seeded
@given(
    commands=st.lists(
        st.tuples(
            st.sampled_from([GET, "echo 'a\nb'", "helm list \\\n  -A", "cat <<E >f\n$ x\n# y\nE"]),
            st.sampled_from(["", ROWS, "one line"]),
        ),
        min_size=1,
        max_size=5,
    ),
    container=st.sampled_from(list(CONTAINERS)),
    prose=st.text(st.characters(categories=["Lo", "Zs"]), max_size=20),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_a_session_is_read_back_however_it_is_saved(
    tmp_path_factory, commands, container, prose, line_end, mark
):
    session = "\n".join(f"$ {command}\n{output}".strip() for command, output in commands)
    text = mark + CONTAINERS[container](f"{prose.strip()}.\n\n{fenced(session)}")

    page = planned(tmp_path_factory.mktemp("page"), text.replace("\n", line_end).encode())

    assert read(page) == commands


@seeded
@given(
    st.lists(
        st.sampled_from(
            [*"`~$#<>'\"\\|&({\n\n \t-", "```", "```bash\n", "<<E", GET, "{{", "<!--", "é"]
        )
    )
)
def test_any_text_is_planned_without_a_crash(tmp_path_factory, pieces):
    text = "".join(pieces)

    page = planned(tmp_path_factory.mktemp("page"), text.encode())

    assert all(1 <= step.line <= text.count("\n") + 2 for step in page.steps)
    assert all(step.reason for step in page.steps if step.action == "skip")


@pytest.mark.parametrize(
    "text",
    [
        "`a.yaml`:\n" + fenced(" \n" * 100_000 + "x", ""),
        fenced("echo " + "$(" * 2000 + ")" * 2000, "sh"),
        fenced("if (( a\n" * 900, "sh"),
        "> " * 5000 + "x",
    ],
    ids=["blank lines", "nested commands", "open brackets", "nested quotations"],
)
def test_odd_page_within_the_limits_is_planned(tmp_path, text):
    assert all(step.line for step in planned(tmp_path, text.encode()).steps)


def test_indented_block_and_click_to_run_are_commands(tmp_path):
    page = planned(tmp_path, f"Escribe:\n\n    {GET}\n    ls\n\nOr click `pwd`{{{{exec}}}}.\n")

    assert [(step.line, step.command) for step in page.steps] == [(3, GET), (4, "ls"), (6, "pwd")]


def test_commands_that_span_lines_stay_whole(tmp_path):
    commands = [
        'kubectl patch deploy web -p \'[\n  {"op": "remove"}\n]\'',
        "for i in 1 2; do\n  echo $i\ndone",
        "time for i in 1 2; do\n  echo $i\ndone",
        "cat <<'END' | kubectl apply -f -\nkind: Pod\n\n# it's\nEND",
        "kubectl get pods |\n  grep web",
    ]

    assert read(planned(tmp_path, fenced("\n".join(commands), "bash"))) == [
        (c, "") for c in commands
    ]


def test_continuation_prompts_are_no_part_of_the_command(tmp_path):
    page = planned(tmp_path, fenced("$ cat <<E\n> a: 1\n> E\na: 1"))

    assert read(page) == [("cat <<E\na: 1\nE", "a: 1")]


def test_what_env_prints_is_no_assignment(tmp_path):
    page = planned(tmp_path, fenced("A=1\nkubectl exec web -- env\nHOME=/root", "bash"))

    assert read(page) == [("A=1", ""), ("kubectl exec web -- env", "HOME=/root")]


def test_events_belong_to_the_describe_before_them(tmp_path):
    text = fenced("kubectl describe pod web\nkubectl get pod web -w", "bash") + fenced(
        "Events:", ""
    )

    assert [shown for _, shown in read(planned(tmp_path, text))] == ["Events:", ""]


def test_block_in_a_comment_is_not_run(tmp_path):
    assert planned(tmp_path, f"<!--\n\n{fenced(GET, 'bash')}\n-->\n").steps == []


def test_hugo_parameters_includes_and_conditionals(tmp_path):
    (tmp_path / "hugo.toml").write_text('[params]\ncli = "kubectl"\nenabledModule = "base"')
    (tmp_path / "web.yaml").write_text("apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n")

    page = planned(
        tmp_path,
        """
        Create `pod.yaml`:

        {{< readfile file="/web.yaml" code="true" >}}
        {{% onlyWhen openshift %}}
        ~~~bash
        oc whoami
        ~~~
        {{% /onlyWhen %}}
        ~~~bash
        {{% param cli %}} apply -f pod.yaml
        {{% param other %}} get pods
        ~~~
        """,
        "content/page.md",
    )

    assert [step.action for step in page.steps] == ["write", "run", "skip"]
    assert (page.steps[0].content[-4:], page.steps[1].command) == (
        "web\n",
        "kubectl apply -f pod.yaml",
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b"x" * (MOST_BYTES + 1), "larger than the limit of 512 KB"),
        ("ls".encode("utf-16"), "Save it as UTF-8"),
        (fenced("ls\n" * 1001, "bash").encode(), "limit of 1000 steps"),
        (
            b"\n<!-- kindlab: skpi -->",
            "page.md:2: kindlab knows no comment 'skpi'.\nDid you mean skip?",
        ),
        (b"<!-- kindlab: time-limit soon -->", "time-limit 120"),
        (b"<!-- kindlab: fails -->\nThe end.", "no block follows"),
        (b"<!-- kindlab: needs pod -->", "Did you mean pods?"),
        (b"<!-- kindlab: after lost.md -->", "there is no page lost.md"),
        (b"<!-- kindlab: after page.md -->", "comes after itself"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_page_is_refused_with_its_cause(tmp_path, text, said):
    with pytest.raises(UsageError) as refusal:
        planned(tmp_path, text)

    assert said in str(refusal.value)


def test_comments_steer_the_next_block_alone(tmp_path):
    page = planned(
        tmp_path,
        markdown("""
        <!-- kindlab: setup
        kubectl create namespace shop
        cd /tmp
        -->
        <!-- kindlab: needs gateway-api -->
        <!-- kindlab: skip It costs money. -->
        ~~~bash
        ls
        ~~~
        {/* kindlab: file notes */}
        ~~~
        ls
        ~~~
        <!-- kindlab: fails -->
        <!-- kindlab: time-limit 5 -->
        ~~~bash
        cat notes
        ~~~
        ~~~bash
        pwd
        ~~~
        """),
    )

    assert page.needs == ["gateway-api"]
    assert [(s.line, s.action, s.reason, s.must_fail, s.time_limit) for s in page.steps] == [
        (2, "run", "", False, None),
        (3, "run", "", False, None),
        (8, "skip", "It costs money.", False, None),
        (12, "write", "", False, None),
        (17, "run", "", True, 5),
        (20, "run", "", False, None),
    ]
