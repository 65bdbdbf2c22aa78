import pytest

from kindlab.drift import Rule
from kindlab.drift.comparison import differences
from kindlab.errors import UsageError


def thing(value):
    return {
        "apiVersion": "example.com/v1",
        "kind": "Thing",
        "metadata": {"name": "system:a.b", "annotations": {"example.com/a:b": value}},
        "spec": {"size": value, "sizes": value, "hooks": [{"name": "x.y", "ca": value}]},
    }


NOTE, CA = 'metadata.annotations["example.com/a:b"]', "spec.hooks[name=x.y].ca"


@pytest.mark.parametrize(
    ("rule", "paths"),
    [
        ("spec.size", ["spec.size"]),
        (".spec.size*", ["spec.size", "spec.sizes"]),
        ("spec", ["spec.size", "spec.sizes", CA]),
        ("thing:spec.size", ["spec.size"]),
        ("Thing/system:a.b:spec.size", ["spec.size"]),
        ("Thing system:a.b: spec.size", ["spec.size"]),
        ("*/system*:*", [NOTE, "spec.size", "spec.sizes", CA]),
        (NOTE, [NOTE]),
        (f"Thing:{NOTE}", [NOTE]),
        ('metadata.annotations["example.com/*"]', [NOTE]),
        (CA, [CA]),
        ("spec.hooks[0].ca", [CA]),
        ("spec.hooks[*].ca", [CA]),
        ("spec.hooks[1].ca", []),
        ("spec.hooks[name=x].ca", []),
        ("Other:spec", []),
        ("Thing/other:spec", []),
        ("size", []),
        ("spec.size.deeper", []),
    ],
)
def test_rule_covers_its_field_and_no_other(rule, paths):
    found = differences(thing("a"), thing("b"), rules=[Rule.parse(rule)])
    assert len(found) == 4
    assert [one.path for one in found if one.excuse == "ignored"] == paths


def test_rule_for_one_field_of_a_removed_value_leaves_the_rest_counted():
    found = differences(thing("a"), {**thing("a"), "spec": {}}, rules=[Rule.parse("spec.size")])
    assert [one.path for one in found if not one.excuse] == ["spec.sizes", "spec.hooks[name=x.y]"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("", "names no field"),
        ("Deployment/web:", "names no field"),
        ("Deployment/web", "from '/web' on"),
        ("/spec/replicas", "from '/spec/replicas' on"),
        ("spec..replicas", "from '..replicas' on"),
        ("spec.hooks[", "from '[' on"),
        ("metadata.labels.example.com/a", "from '/a' on"),
        (r'a["\x"]', "cannot be read"),
    ],
)
def test_malformed_rule_is_refused_with_the_place_and_the_form(rule, said):
    with pytest.raises(UsageError) as refused:
        Rule.parse(rule)
    assert said in refused.value.cause
    assert "[KIND[/NAME]:]PATH" in refused.value.fix
