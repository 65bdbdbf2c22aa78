from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from kindlab.host import progress


@pytest.mark.parametrize("error", [OSError(5, "Input/output error"), SystemExit(1)])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_step_is_taken_though_nobody_reads_the_output(error, when):
    @contextmanager
    def step(text):
        if when == "after":
            yield
        raise error

    done = []
    with progress.shown_on(SimpleNamespace(step=step)), progress.step("Deleting"):
        done.append("deleted")

    assert done == ["deleted"]
