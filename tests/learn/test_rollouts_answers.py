import pytest

RIGHT = {
    "replicaset": {"created": "2", "updated": "0", "after-deletion": "1"},
    "predict": {"most-pods": "13", "fewest-available": "8", "sequence": "[8/5, 3/10, 0/10]"},
    "strategies": {
        "colis": "{maxSurge: 0, maxUnavailable: 1}",
        "payments": "{maxSurge: 100%, maxUnavailable: 0}",
        "migration": "Recreate",
    },
}


@pytest.fixture
def answering(learner):
    """The check's words when one answer is as given, and the others are right."""

    def answering(name, key, answer):
        ann = learner(f"rollouts/{name}")
        lines = [f"  {k}: {text}" for k, text in (RIGHT[name] | {key: answer}).items()]
        ann.write("answers.yaml", "\n".join([f"{name}:", *lines]))
        return ann.check()

    return answering


@pytest.mark.parametrize("name", RIGHT)
def test_blank_answers_fail_and_the_solution_passes(learner, name):
    ann = learner(f"rollouts/{name}")
    assert "no such file" in ann.check()
    ann.start()
    assert "is empty" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.parametrize(
    ("name", "key", "answer"),
    [
        ("replicaset", "created", '"2"'),
        ("replicaset", "after-deletion", "1 Pod"),
        ("predict", "sequence", "10/0 -> 8/5 -> 3/10 -> 0/10"),
        ("predict", "sequence", "[[8, 5], [3, 10], [0, 10], [0, 10]]"),
        ("predict", "sequence", "[{new: 5, old: 8}, {old: 3, new: 10}, {old: 0, new: 10}]"),
        ("strategies", "colis", "{maxSurge: 0%, maxUnavailable: 66%}"),
        ("strategies", "colis", "{maxSurge: 0}"),  # 25% of 3 rounds to 0, which becomes 1
        ("strategies", "colis", "{maxSurge:0, maxUnavailable:1}"),
        ("strategies", "colis", "RollingUpdate, max-surge=0 and max-unavailable=34 %"),
        ("strategies", "payments", "{maxSurge: 1, maxUnavailable: 24%}"),
        ("strategies", "payments", "{maxSurge: 300%, maxUnavailable: '0'}"),
        ("strategies", "payments", "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 0}}"),
        ("strategies", "migration", "{strategy: {type: recreate}}"),
    ],
)
def test_other_right_answers_pass(answering, name, key, answer):
    assert answering(name, key, answer).startswith("passed")


@pytest.mark.parametrize(
    ("name", "key", "answer", "words"),
    [
        ("replicaset", "created", "3", "adopts any pod"),
        ("replicaset", "updated", "3", "only to make missing pods"),
        ("replicaset", "after-deletion", "0", "the template as it is now"),
        ("predict", "most-pods", "10", "on top of the replicas"),
        ("predict", "fewest-available", "7", "may be missing"),
        ("predict", "sequence", "[8/3, 5/6, 0/10]", "made room under the ceiling"),
        ("predict", "sequence", "[10/3, 8/5]", "More old pods can go"),
        ("predict", "sequence", "[5/8, 10/3, 10/0]", "old pods first"),
        ("predict", "sequence", "[8/5, 0/10]", "below the floor"),
        ("predict", "sequence", "[8/6]", "over the ceiling"),
        ("predict", "sequence", "[8/5, 3/10]", "ends before it"),
        ("strategies", "colis", "{maxUnavailable: 1}", "asks for 4 pods"),
        ("strategies", "colis", "{maxSurge: 0, maxUnavailable: 67%}", "leaves 1"),
        ("strategies", "colis", "{maxSurge: 0, maxUnavailable: 0}", "cannot both be 0"),
        ("strategies", "colis", "{maxSurge: 0, maxUnavailabel: 1}", "no 'maxUnavailabel'"),
        ("strategies", "payments", "{maxSurge: 100%}", "leaves 3"),
        ("strategies", "payments", "Recreate", "leaves 0"),
        ("strategies", "migration", "RollingUpdate", "old ones are serving"),
        ("strategies", "migration", "{maxSurge: 0, maxUnavailable: 100%}", "still terminating"),
        ("strategies", "migration", "{type: Recreate, maxSurge: 0}", "takes neither"),
    ],
)
def test_a_mistake_is_named(answering, name, key, answer, words):
    outcome = answering(name, key, answer)
    assert outcome.startswith("failed")
    assert words in outcome


@pytest.mark.parametrize(("name", "key"), [(name, key) for name in RIGHT for key in RIGHT[name]])
def test_an_answer_of_any_type_fails_in_words(answering, name, key):
    odd = ["true", "-1", "1.5", "[]", "{}", "[[~], {a: b}]", "{maxSurge: [1]}", "{type: {}}", "''"]
    for answer in [*odd, "9" * 5000, "²"]:
        assert answering(name, key, answer).startswith("failed: Expected"), answer
