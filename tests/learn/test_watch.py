"""`check --watch` in a real terminal of 80 by 24."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import threading

import pytest
from rich.cells import cell_len
from support.background import eventually
from support.commands import KINDLAB

MANY = """
from kindlab.learn import expect, task

for number in range(30):
    def check(work, name=f"{number}.yaml"):
        expect(work.folder.locate(name), name, found="\\x1b[2J[red]none", look="Write it.")

    check.__name__ = f"t{number}"
    brief = "長い説明が続きます。" * 200 + "The end."
    task(f"Task {number}", brief=brief, hints=["One.", "Two."], questions={"q": "?"})(check)
"""


class Terminal:
    def __init__(self, learn, *words):
        self.keyboard, self.line = pty.openpty()
        termios.tcsetwinsize(self.line, (24, 80))
        env = os.environ | {name: str(value) for name, value in learn.env.items()}
        env = {k: v for k, v in env.items() if k not in {"COLUMNS", "LINES"}} | {"TERM": "xterm"}
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.line)
        self.process = subprocess.Popen([*KINDLAB, *words], cwd=learn.folder, env=env, **ends)
        self.output = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with contextlib.suppress(OSError):
            while more := os.read(self.keyboard, 65536):
                self.output += more

    def shows(self, words):
        """The lines of the latest whole screen, once it has those words."""

        def latest():
            screens = self.output.decode(errors="replace").split("\x1b[H")
            screen = next((it for it in reversed(screens) if "q quit" in it), "")
            plain = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", screen)
            return words in plain and plain.split("\r\n")

        return eventually(latest, f"it showed {words!r}", within=60)

    def press(self, keys):
        os.write(self.keyboard, keys.encode())


@pytest.fixture
def watch(learn):
    opened = []

    def watch(*words):
        opened.append(Terminal(learn, "check", "--watch", *words))
        return opened[-1]

    yield watch
    for terminal in opened:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.line)
        os.close(terminal.keyboard)


def test_the_current_task_stays_in_view_however_much_there_is(learn, course, watch):
    course.write(MANY, "demo/tasks.py")
    terminal = watch("demo")

    lines = terminal.shows("demo/t0: Task 0")
    assert (len(lines), max(map(cell_len, lines))) == (24, 80)
    assert r"Found: \x1b[2J[red]none" in lines[5]
    terminal.press("\x1b[B" * 60)
    assert "Task 0" in terminal.shows("The end.")[1]
    for number in range(25):
        (learn.folder / f"{number}.yaml").touch()
    assert "25 of 30 done." in terminal.shows("demo/t25: Task 25")[0]
    for number in range(25, 30):
        (learn.folder / f"{number}.yaml").touch()
    assert terminal.process.wait(60) == 0


def test_keys_give_a_hint_and_the_next_task(learn, course, watch):
    course.write(MANY, "demo/tasks.py")
    terminal = watch()
    terminal.shows("demo/t0: Task 0")

    terminal.press("h")
    terminal.shows("Hint 1 of 2: One.")
    terminal.press("h")
    terminal.shows("Hint 2 of 2: Two.")
    (learn.folder / "0.yaml").touch()
    terminal.shows("Press n for the next task.")
    terminal.press("n")
    terminal.shows("demo/t1: Task 1")
    assert "\nt1:\n" in (learn.folder / "answers.yaml").read_text()
    learn("next", "t7")
    terminal.shows("demo/t7: Task 7")
    terminal.press("q")

    assert terminal.process.wait(60) == 1
    assert termios.tcgetattr(terminal.line)[3] & termios.ECHO
