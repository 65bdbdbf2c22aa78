from support.commands import kindlab

FAULTY = """
on: issues
jobs:
  greet:
    runs-on: ubuntu-24.04
    steps:
      - run: echo "${{ github.event.issue.title }}"
"""


def test_real_actionlint_fails_a_faulty_workflow(tmp_path):
    (workflows := tmp_path / ".github" / "workflows").mkdir(parents=True)
    (workflows / "faulty.yml").write_text(FAULTY)

    linted = kindlab("nightly", "lint", cwd=tmp_path)

    assert (linted.status, "is potentially untrusted" in linted.text) == (1, True), linted.text
