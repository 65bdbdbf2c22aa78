import pytest

from kindlab import Control, Erratum, claim
from kindlab.claims.needs import with_implied
from kindlab.errors import UsageError


@pytest.mark.parametrize(
    ("versions", "applies"),
    [
        ({"helm": "4.2.0", "kubernetes": "1.33.4"}, True),
        ({"helm": "3.19.0", "kubernetes": "1.33.4"}, False),
        ({"helm": "4.2.0", "kubernetes": "1.34.3"}, False),
        ({"helm": "4.2.0"}, False),
    ],
)
def test_erratum_applies_only_where_every_limit_is_met(versions, applies):
    assert Erratum("x", helm=">=4", kubernetes="<1.34").applies_to(versions) is applies


def test_needs_bring_what_they_imply():
    assert with_implied(["pods", "pinned-chart"]) == {
        "helm",
        "api",
        "pods",
        "chart",
        "pinned-chart",
    }


@pytest.mark.parametrize(
    ("specifier", "applies"),
    [("==1.34", True), ("!=1.34", False), ("<=1.34", True), (">1.34", False), ("==1.34.2", False)],
)
def test_a_minor_version_stands_for_its_whole_line(specifier, applies):
    assert Erratum("x", kubernetes=specifier).applies_to({"kubernetes": "1.34.3"}) is applies


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: Erratum("x", helm="4"), "no version specifier"),
        (lambda: Erratum("x", helm=4), "no version specifier"),
        (lambda: Control("changed", fails_on=" "), "must quote a statement"),
        (lambda: claim("s", needs="api"), r"such as needs=\['api'\]"),
        (lambda: claim("s", needs=["apy"]), "apy"),
        (lambda: claim("s", section=3), "must be text"),
        (lambda: claim("s", erratum="wrong"), "must be an Erratum"),
        (lambda: claim("s", erratum=Erratum("x", kubectl=">=1")), "has no cluster"),
        (lambda: claim("s", time_limit=float("nan")), "number of seconds"),
        (lambda: claim(len), "begins with its statement"),
    ],
)
def test_a_slip_is_refused_where_it_is_declared(declare, words):
    with pytest.raises(UsageError, match=words):
        declare()
