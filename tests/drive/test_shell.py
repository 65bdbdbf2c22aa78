import sys

import pytest

from kindlab.drive.evidence import Evidence
from kindlab.drive.shell import Program, Shell


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("get pods", 120),
        ("wait --timeout=500ms", 121),
        ("wait --timeout 1m30s", 300),
        ("helm install --wait", 720),
        ("helm install --wait --timeout 10m", 1320),
    ],
)
def test_a_commands_time_limit_allows_for_its_own_even_in_the_background(tmp_path, words, seconds):
    program = Program(Shell.private(tmp_path, tmp_path, Evidence()))
    program.name = sys.executable

    with program.background(f"-c pass {words}") as job:
        assert job.time_limit == seconds
