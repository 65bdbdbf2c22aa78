import signal

import pytest
from support.background import Background
from support.commands import KINDLAB


@pytest.mark.usefixtures("offline")
def test_ctrl_c_ends_with_the_summary_and_does_not_look_like_a_crash(course, tmp_path):
    course.write(
        """
        @claim("It never ends.")
        def test_stuck(shell):
            shell('touch "$BEGUN"; exec sleep 600')
        """
    )
    begun = tmp_path / "begun"
    run = Background([*KINDLAB, *course.arguments()], tmp_path / "log", env={"BEGUN": begun})
    run.until(begun.exists, "the experiment has begun")

    run.send(signal.SIGINT)

    ran = run.finish()
    assert ran.status == 130
    assert "Interrupted: 1 not run." in ran.text
    assert "KeyboardInterrupt" not in ran.text
