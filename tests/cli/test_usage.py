import pytest
from support.commands import kindlab


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rolouts"], "Did you mean rollouts?"),
        (["progress-deadline"], "Did you mean rollouts/progress-deadline?"),
        (["zzz"], "`kindlab list` shows them all."),
        (["--allow-blocked", "zzz"], "no lab or claim called 'zzz'"),
        (["--helm", "2"], "Helm 2 is not pinned. Choose 3 or 4"),
        (["--kubernetes", "1.20"], "Kubernetes 1.20 is not pinned."),
        (["--sources", "elsewhere"], "must be one of auto, upstream, packages"),
        (["--mirror", "nowhere"], "must be a folder that exists"),
        (["--traefik-chart", "latest"], "must be a version such as"),
        (["--cluster-name", "My Cluster"], "lower-case letters"),
        (["--helm-bin", "/bin/sh"], "is not Helm 3 or 4"),
        (["--report", "/dev/null/report"], "Cannot make the --report folder"),
        (["--labs", "."], "holds no claims"),
        (["-k", "zzz", "-j", "1"], "No claim matches."),
        (["-j", "0"], "Invalid value for '-j'"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
@pytest.mark.usefixtures("offline")
def test_wrong_usage_exits_2_and_names_the_fix(arguments, message, tmp_path):
    ran = kindlab("run", *arguments, cwd=tmp_path)
    assert message in ran.text
    assert ran.status == 2
    assert list(tmp_path.iterdir()) == []


def test_wrong_usage_reads_the_same_on_github():
    ran = kindlab("run", "-j", "0", env={"GITHUB_ACTIONS": "true"})
    assert "Invalid value for '-j'" in ran.text


def test_bad_variable_is_named():
    ran = kindlab("run", env={"KINDLAB_PACE": "slow"})
    assert (ran.status, "KINDLAB_PACE is 'slow'" in ran.text) == (2, True)


def test_lab_that_cannot_be_loaded_is_named(course):
    course.write('@claim("x", needs=["pod"])\ndef test_x(): ...')
    ran = course.run()
    assert "test_demo.py" in ran.text
    assert "Did you mean pods?" in ran.text
    assert ran.status == 2


def test_list_gives_each_claim_with_section_needs_and_erratum(course):
    course.write("""
        @claim("It is so.", section="One", needs=["pods"], erratum=Erratum("No.", helm=">=4"))
        def test_some_claim(): ...
    """)
    shown = kindlab("list", "--labs", course.labs).text
    assert "demo/some-claim One; needs pods It is so. Erratum on helm >=4: No." in shown
    (listed,) = kindlab("list", "demo", "--labs", course.labs, "--json").json()["claims"]
    assert (listed["id"], listed["needs"]) == ("demo/some-claim", ["pods"])
