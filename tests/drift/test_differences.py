"""The comparison of a kind that has no schema. test_edits.py has those that do."""

import base64

import pytest

from kindlab.drift.comparison import differences

NOON, LATER = "2026-01-01T12:00:00Z", "2026-01-01T12:05:00Z"


def thing(*managers, kind="Thing", generation=2, **fields):
    metadata = {"name": "a", "generation": generation, "managedFields": list(managers)}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def wrote(manager, spec, **more):
    return {"manager": manager, "time": NOON, "fieldsV1": {"f:spec": spec}, **more}


def compare(declared, live, *managers, **options):
    return differences(thing(spec=declared), thing(*managers, spec=live, **options), NOON)


@pytest.mark.parametrize(
    ("declared", "live"),
    [
        (
            {"limits": {"cpu": "1000m", "memory": "1024Mi"}},
            {"limits": {"cpu": "1", "memory": "1Gi"}},
        ),
        ({"requests": {"cpu": 0.1}}, {"requests": {"cpu": "100m"}}),
        ({"a": None}, {"a": "chosen"}),
        ({"containers": [{"name": "a"}]}, {"containers": [{"name": "proxy"}, {"name": "a"}]}),
    ],
)
def test_respelling_and_injection_are_no_difference(declared, live):
    assert compare(declared, live) == []


@pytest.mark.parametrize(
    ("declared", "live", "said"),
    [
        ({"limits": {"cpu": "1"}}, {"limits": {"cpu": "2"}}, 'limits.cpu: declared "1", live "2"'),
        ({"value": "1000m"}, {"value": "1"}, 'value: declared "1000m", live "1"'),
        ({"args": ["a", "b"]}, {"args": ["b", "a"]}, 'args: declared ["a", "b"], live ["b", "a"]'),
        ({"hostPID": False}, {"hostPID": True}, "hostPID: declared false, live true"),
        ({"enableServiceLinks": False}, {}, "enableServiceLinks: declared false, live nothing"),
        ({"a": {"b.c": 1}}, {}, 'a["b.c"]: declared 1, live nothing'),
        ({"env": [{"name": "a"}]}, {}, 'env[name=a]: declared {"name": "a"}, live nothing'),
        ({"a": 0}, {"a": False}, "a: declared 0, live false"),
        ({"a": {}}, {}, "a: declared {}, live nothing"),
        ({"a": {"b": 1, "c": 2}}, {}, 'a: declared {"b": 1, "c": 2}, live nothing'),
        ({"a": {"b": 1}}, {"a": 3}, 'a: declared {"b": 1}, live 3'),
    ],
)
def test_difference_has_its_path_and_both_values(declared, live, said):
    (found,) = compare(declared, live)
    assert (str(found), found.excuse) == (f"spec.{said}", None)


@pytest.mark.parametrize(
    ("manager", "excuse"),
    [
        (wrote("kube-controller-manager", {"f:replicas": {}}, subresource="scale"), "autoscaler"),
        (wrote("kubectl", {"f:replicas": {}}, subresource="scale"), None),
        (wrote("helm", {"f:replicas": {}}), "server"),  # as when a webhook rewrites it
        (wrote("helm", {"f:replicas": {}}, time=LATER), None),  # an upgrade whose record is gone
    ],
)
def test_change_is_judged_by_its_author(manager, excuse):
    (found,) = compare({"replicas": 1}, {"replicas": 3}, manager)
    assert (found.by, found.excuse) == ([manager["manager"]], excuse)


@pytest.mark.parametrize(("generation", "excuse"), [(1, "server"), (2, None)])
def test_field_absent_from_a_spec_that_was_never_edited_was_pruned(generation, excuse):
    helm = wrote("helm", {"f:a": {}})
    (found,) = compare({"a": 1, "b": 2}, {"a": 1}, helm, generation=generation)
    assert (found.path, found.excuse) == ("spec.b", excuse)


@pytest.mark.parametrize(
    ("manager", "excuses"),
    [
        ("kubectl-edit", [None]),
        ("Mozilla", [None]),
        ("an-operator", ["program"]),
        ("kubectl-create", []),
        ("kube-controller-manager", []),
    ],
)
def test_undeclared_field_counts_only_if_added_by_hand(manager, excuses):
    found = compare({"a": 1}, {"a": 1, "b": 2}, wrote(manager, {"f:b": {}}))
    assert [one.excuse for one in found] == excuses


def test_secret_is_compared_through_string_data_and_never_shown():
    def encoded(text):
        return base64.b64encode(text.encode()).decode()

    declared = thing(kind="Secret", stringData={"same": "one", "other": "two"})
    live = thing(kind="Secret", data={"same": encoded("one"), "other": encoded("three")})

    (found,) = differences(declared, live)

    assert (found.path, found.declared, found.live) == ("data.other", "(hidden)", "(hidden)")


def test_long_values_are_shown_where_they_part():
    flags = [f"--flag-{number}" for number in range(50)]
    (found,) = compare({"args": flags}, {"args": [*flags, "--insecure"]})
    assert "--insecure" in str(found)
    assert "--flag-0" not in str(found)


def test_empty_value_that_a_controller_may_have_dropped_is_shown_and_not_counted():
    (found,) = compare({"a": 1, "b": False}, {"a": 1}, wrote("an-operator", {"f:a": {}}))
    assert (found.path, found.excuse) == ("spec.b", "program")
