from fractions import Fraction
from itertools import islice, pairwise
from math import ceil, floor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kindlab.drive.rollout_model import Bounds, Step, predict, resolve
from kindlab.errors import UsageError

quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)
amounts = st.integers(0, 40) | st.integers(0, 100).map("{}%".format)
rollouts = st.tuples(st.integers(0, 30), amounts, amounts).filter(
    lambda rollout: not set(rollout[1:]) <= {0, "0%"}
)


def pauses(*rollout):
    return [(step.old, step.new) for step in predict(*rollout) if step.event == "scale"]


def one_move_at_a_time(bounds, old, new, new_available):
    """Where a controller ends that grows the new set if it can, and else shrinks the old."""
    while True:
        if (room := min(bounds.max_pods - old - new, bounds.replicas - new)) > 0:
            new += room
        elif (spare := min(old + new_available - bounds.min_available, old)) > 0:
            old -= spare
        else:
            return old, new


@pytest.mark.parametrize(
    ("rollout", "expected"),
    [
        ((4,), [(3, 2), (1, 4), (0, 4)]),
        ((4, 0, 1), [(3, 1), (2, 2), (1, 3), (0, 4)]),
        ((4, "100%", 0), [(4, 4), (0, 4)]),
        ((10, "3", "2"), [(8, 5), (3, 10), (0, 10)]),
        ((2, "0%", "1%"), [(1, 1), (0, 2)]),
        ((4, None, None, "Recreate"), [(0, 0), (0, 4)]),
        ((0,), []),
    ],
)
def test_known_rollouts_pause_where_expected(rollout, expected):
    assert pauses(*rollout) == expected


@quick
@given(rollouts)
def test_every_step_keeps_within_the_bounds(rollout):
    bounds = resolve(*rollout)
    for step in predict(*rollout):
        assert step.pods <= bounds.max_pods
        assert step.available >= bounds.min_available
        assert 0 <= step.new_available <= step.new <= bounds.replicas


@quick
@given(rollouts)
def test_rollout_moves_only_forward_from_all_old_to_all_new(rollout):
    replicas = rollout[0]
    steps = list(islice(predict(*rollout), 2 * replicas + 3))
    assert steps[0] == Step("start", replicas, 0, 0)
    assert (steps[-1].old, steps[-1].new, steps[-1].new_available) == (0, replicas, replicas)
    for before, after in pairwise(steps):
        assert after.old <= before.old
        assert after.new >= before.new
        assert after.event != before.event


@quick
@given(rollouts)
def test_each_scaling_ends_where_single_moves_would(rollout):
    bounds = resolve(*rollout)
    for before, after in pairwise(predict(*rollout)):
        ends = one_move_at_a_time(bounds, before.old, before.new, before.new_available)
        assert (after.old, after.new) == ends


@quick
@given(st.integers(1, 10**6), st.integers(1, 300), st.integers(0, 100))
def test_surge_rounds_up_and_unavailability_down(replicas, surge, unavailable):
    assert resolve(replicas, f"{surge}%", f"{unavailable}%") == Bounds(
        replicas,
        max_pods=replicas + ceil(Fraction(replicas * surge, 100)),
        min_available=replicas - floor(Fraction(replicas * unavailable, 100)),
    )


@quick
@given(st.integers(0, 30))
def test_recreate_never_has_both_versions(replicas):
    steps = list(predict(replicas, strategy="Recreate"))
    assert not any(step.old and step.new for step in steps)
    assert steps[-1].new_available == replicas


def test_huge_rollout_gives_its_first_steps_at_once():
    assert list(islice(predict(2 * 10**9, 0, 1), 2))[1] == Step("scale", 2 * 10**9 - 1, 1, 0)


@pytest.mark.parametrize(
    ("rollout", "complaint"),
    [
        ((-1,), "replicas cannot be -1"),
        ((2.5,), "replicas cannot be 2.5"),
        ((4, 0, "0%"), "cannot both be 0"),
        ((4, -1), "maxSurge cannot be -1"),
        ((4, "12.5%"), "whole percentage"),
        ((4, True), "maxSurge cannot be True"),
        ((4, 1, ""), "maxUnavailable cannot be ''"),
        ((4, 1, "101%"), "at most 100%"),
        ((4, 1, None, "Recreate"), "Recreate takes neither"),
        ((4, 1, 1, "recreate"), "Did you mean Recreate"),
    ],
)
def test_impossible_settings_are_refused_before_any_step(rollout, complaint):
    with pytest.raises(UsageError, match=complaint):
        predict(*rollout)
