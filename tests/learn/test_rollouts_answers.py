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

    def answering(key, answer):
        (name,) = [name for name, answers in RIGHT.items() if key in answers]
        ann = learner(f"rollouts/{name}")
        lines = [f"  {k}: {text}" for k, text in (RIGHT[name] | {key: answer}).items()]
        ann.write("answers.yaml", "\n".join([f"{name}:", *lines]))
        return ann.check()

    return answering


def assert_wrong(outcome, words):
    assert outcome.startswith("failed: Expected")
    assert words in outcome


@pytest.mark.parametrize("name", RIGHT)
def test_blank_answers_fail_and_the_solution_passes(learner, name):
    ann = learner(f"rollouts/{name}")
    assert "no such file" in ann.check()
    ann.start()
    assert "is empty" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("created", '"2"'),
        ("created", "two"),
        ("created", "\N{FULLWIDTH DIGIT TWO}"),
        ("created", "deux nouveaux Pods"),
        ("updated", "aucun"),
        ("after-deletion", "1 Pod"),
        ("after-deletion", "un seul"),
    ],
)
def test_replicaset_passes(answering, key, answer):
    assert answering(key, answer).startswith("passed")


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("created", "trois", "adopts any pod"),
        ("updated", "3", "only to make missing pods"),
        ("after-deletion", "0", "the template as it is now"),
    ],
)
def test_replicaset_fails(answering, key, answer, words):
    assert_wrong(answering(key, answer), words)


def test_replicaset_names_a_missing_space(learner):
    ann = learner("rollouts/replicaset")
    ann.write("answers.yaml", "replicaset:\n  created:2\n  updated:0\n  after-deletion:1\n")
    assert "a space after created" in ann.check()


def test_replicaset_solution_fills_the_blanks_beside_a_wrong_answer(learner):
    ann = learner("rollouts/replicaset")
    ann.write("answers.yaml", "replicaset:\n  created: 3\n  updated:\n  after-deletion:\n")
    ann.solve()
    filled = (ann.folder / "answers.yaml").read_text()
    assert filled == "replicaset:\n  created: 3\n  updated: 0\n  after-deletion: 1\n"


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("most-pods", "13 Pods"),
        ("fewest-available", "huit disponibles"),
        ("sequence", "10/0 -> 8/5 -> 3/10 -> 0/10"),
        ("sequence", "[[8, 5], [3, 10], [0, 10], [0, 10]]"),
        ("sequence", "[{new: 5, old: 8}, {old: 3, new: 10}, {old: 0, new: 10}]"),
        ("sequence", "8/5, puis 3/10 et enfin 0/10."),
        ("sequence", "8 anciens et 5 nouveaux, 3 anciens et 10 nouveaux, 0 ancien et 10 nouveaux"),
        ("sequence", "new/old: 5/8, 10/3, 10/0"),
    ],
)
def test_predict_passes(answering, key, answer):
    assert answering(key, answer).startswith("passed")


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("most-pods", "10", "on top of the replicas"),
        ("fewest-available", "7", "may be missing"),
        ("sequence", "[8/3, 5/6, 0/10]", "made room under the ceiling"),
        ("sequence", "[10/3, 8/5]", "More old pods can go"),
        ("sequence", "[5/8, 10/3, 10/0]", "old pods first"),
        ("sequence", "new/old: 8/5, 3/10, 0/10", "old pods first"),
        ("sequence", "[8/5, 0/10]", "below the floor"),
        ("sequence", "[8/6]", "over the ceiling"),
        ("sequence", "[8/5, 3/10]", "ends before it"),
        ("sequence", "[8/5, 3/10, 0/10, 10/0]", "no step after"),
    ],
)
def test_predict_fails(answering, key, answer, words):
    assert_wrong(answering(key, answer), words)


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("colis", "{maxSurge: 0%, maxUnavailable: 66%}"),
        ("colis", "{maxSurge: 0}"),  # 25% of 3 rounds to 0, which becomes 1
        ("colis", "{maxSurge:0, maxUnavailable:1}"),
        ("colis", "maxSurge: 0, maxUnavailable: 1"),
        ("colis", "RollingUpdate, max-surge=0 and max-unavailable=34 %"),
        ("colis", "mise à jour progressive avec maxSurge à 0 et maxUnavailable à 1, pas Recreate"),
        ("payments", "{maxSurge: 1, maxUnavailable: 24%}"),
        ("payments", "{maxSurge: 300%, maxUnavailable: '0'}"),
        ("payments", "{maxSurge: 100%, maxUnavailable: 0, minReadySeconds: 10}"),
        ("payments", "maxUnavailable: 0, avec un minReadySeconds et des sondes de santé"),
        ("payments", "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 0}}"),
        ("payments", "\n    maxSurge: 4\n    maxUnavailable: 0"),
        ("migration", "{strategy: {type: recreate}}"),
        ("migration", "{type: Recreate, rollingUpdate: null}"),
        ("migration", "Recreate, pas RollingUpdate"),
        ("migration", "not a rolling update: Recreate"),
        ("migration", "Recreate, because a RollingUpdate overlaps"),
        ("migration", "la stratégie « Recreate », en acceptant une courte interruption"),
    ],
)
def test_strategies_passes(answering, key, answer):
    assert answering(key, answer).startswith("passed")


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("colis", "{maxUnavailable: 1}", "asks for 4 pods"),
        ("colis", "{maxSurge: 0, maxUnavailable: 67%}", "leaves 1"),
        ("colis", "{maxSurge: 0, maxUnavailable: 0}", "cannot both be 0"),
        ("colis", "{maxSurge: 0, maxUnavailable: -1}", "a whole percentage"),
        ("payments", "{maxSurge: 100%}", "leaves 3"),
        ("payments", "Recreate", "leaves 0"),
        ("migration", "RollingUpdate", "old ones are serving"),
        ("migration", "RollingUpdate plutôt que Recreate", "old ones are serving"),
        ("migration", "{maxSurge: 0, maxUnavailable: 100%}", "still terminating"),
        ("migration", "{type: Recreate, maxSurge: 0}", "takes neither"),
    ],
)
def test_strategies_fails(answering, key, answer, words):
    assert_wrong(answering(key, answer), words)


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("created", "not 2", "a whole number"),
        ("most-pods", "12 ou 13", "a whole number"),
        ("sequence", "pas 8/5, 3/10, 0/10", "pairs of old/new"),
        ("sequence", "8/5, 3/10, 0", "pairs of old/new"),
        ("colis", "{maxSurge: 0, maxUnavailabel: 1}", "'maxunavailabel'"),
        ("colis", "maxSurge: 1, maxSurge: 0", "one choice"),
        ("colis", "anything but maxSurge: 0", "'anything'"),
        ("migration", "not Recreate", "one choice"),
        ("migration", "surtout pas Recreate", "one choice"),
        ("migration", "pas Recreate, car il y a une interruption", "one choice"),
        ("migration", "Recreate ne convient pas", "'ne'"),
        ("migration", "Recreate: no", "one choice"),
        ("migration", "Recreate, pas Recreate", "one choice"),
        ("migration", "RollingUpdate ou Recreate", "'ou'"),
        ("migration", "RollingUpdate, Recreate", "one choice"),
    ],
)
def test_an_answer_that_merely_holds_the_right_words_is_unreadable(answering, key, answer, words):
    outcome = answering(key, answer)
    assert outcome.startswith("failed: I could not read this")
    assert words in outcome


@pytest.mark.parametrize("key", [key for answers in RIGHT.values() for key in answers])
def test_an_answer_of_any_type_is_unreadable(answering, key):
    odd = ["true", "-1", "1.5", "[]", "{}", "[[~], {a: b}]", "{maxSurge: [1]}", "{type: {}}", "''"]
    for answer in [*odd, "9" * 5000, "∞"]:
        assert answering(key, answer).startswith("failed: I could not read this"), answer
