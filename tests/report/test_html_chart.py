from kindlab.report.html.chart import chart


def state(seconds, old, new, available):
    replica_sets = [
        {"name": name, "image": f"nginx:{name}", "desired": desired, "available": desired}
        for name, desired in {"retired": 0, "old": old, "new": new}.items()
        if desired is not None
    ]
    desired = old + (new or 0)
    return {
        "seconds": seconds,
        "desired": desired,
        "available": available,
        "replica_sets": replica_sets,
    }


def timeline(*states, pod_states=()):
    bounds = {"replicas": 4, "max_pods": 5, "min_available": 3}
    return {"title": "An update", "bounds": bounds, "states": states, "pod_states": pod_states}


def test_each_state_lasts_until_the_next_and_meets_its_bound():
    drawn = chart(timeline(state(0.1, 4, None, 4), state(2, 4, 1, 4), state(4, 3, 1, 3)))
    four, five, three = drawn.counts[4].at, drawn.max_pods.at, drawn.min_available.at
    at = {level.value: level.at for level in drawn.times}

    assert five < four < three
    assert drawn.desired.line == f"M0 {four:g}H{at[2]:g}V{five:g}H{at[4]:g}V{four:g}H100"
    assert drawn.available.line == f"M0 {four:g}H{at[4]:g}V{three:g}H100"


def test_pods_beyond_the_bound_stay_inside_the_plot():
    drawn = chart(timeline(state(0, 4, None, 4), pod_states=[{"seconds": 9, "pods": 8}]))
    assert (drawn.pods.most, drawn.counts[-1].value) == (8, 8)
    assert all(0 <= level.at <= 100 for level in [*drawn.counts, *drawn.times])


def test_only_replica_sets_that_wanted_pods_get_a_lane():
    drawn = chart(timeline(state(0, 4, None, 4), state(1, 3, 2, 3)))
    ranges = [(lane.name, lane.desired.least, lane.desired.most) for lane in drawn.lanes]
    assert ranges == [("old", 3, 4), ("new", 0, 2)]


def test_recording_without_a_state_has_no_chart():
    assert chart(timeline()) is None
