from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import run

from kindlab.drive.evidence import Evidence
from kindlab.drive.shell import Shell
from kindlab.report.failure import sections
from kindlab.report.model import Result
from kindlab.text.plain import printable


def test_transcript_can_be_pasted_into_a_shell(tmp_path):
    evidence = Evidence()
    shell = Shell.private(tmp_path / "first", tmp_path, evidence)
    shell.write("it's.txt", "EOF\n$(touch expanded)\n")
    evidence.note("a note\ntouch from-a-note")
    shell.run(["echo", "said\ntouch from-output"])

    commands = dict(sections(Result("a/b", "broken", transcript=evidence.transcript)))["Commands"]
    (again := tmp_path / "again").mkdir()
    assert run(["bash", "-ec", commands], cwd=again).stdout == "said\ntouch from-output\n"
    assert {f.name: f.read_text() for f in again.iterdir()} == {
        "it's.txt": "EOF\n$(touch expanded)\n"
    }


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_text_can_drive_the_terminal(text):
    assert not {"\x1b", "\x9b", "\r", "\x07"} & set(printable(text))
