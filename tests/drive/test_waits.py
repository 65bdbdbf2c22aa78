import json

import pytest

from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Mismatch
from kindlab.drive.objects import from_json
from kindlab.drive.waits import Wait


def pod(ready):
    status = {"phase": "Pending", "conditions": [{"type": "Ready", "status": str(ready)}]}
    return from_json(json.dumps({"metadata": {}, "status": status}))


class Pods:
    def __init__(self, *sights):
        self.sights = list(sights)

    def pods(self, selector):
        return self.sights.pop(0)


def test_wait_returns_the_first_sight_that_matches():
    assert Wait(None).until("three", iter([1, 2, 3, 4]).__next__, equals=3) == 3


def test_missing_field_means_not_yet_and_is_reported_at_the_deadline():
    with pytest.raises(Mismatch) as expired:
        Wait(None).until("it has an address", lambda: pod(False).status.podIP, within=0)
    assert expired.value.seen == "no field 'podIP' among phase, conditions"


def test_no_pods_never_count_as_all_ready():
    api = Pods([], [pod(True)], [pod(True), pod(False)], [pod(True), pod(True)])
    assert len(Wait(api).ready_pods(2)) == 2
    assert api.sights == []


def test_holding_fails_on_the_first_sight_that_differs():
    with pytest.raises(Mismatch) as ceased:
        Wait(None).holds("it is one", iter([1, 1, 2]).__next__, equals=1, seconds=60)
    assert (ceased.value.expected, ceased.value.seen) == ("1", "2")


def test_transcript_keeps_only_the_last_look():
    evidence, sights = Evidence(), iter([0, 0, 1])

    def look():
        evidence.equivalent("kubectl get pods")
        return next(sights)

    Wait(None, evidence).until("it is so", look)
    assert [step.get("command") for step in evidence.transcript] == ["kubectl get pods", None]
