import pytest

from kindlab import Control, Erratum, claim
from kindlab.claims.claim import Claim
from kindlab.course.course import load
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
    assert load().needs.with_implied(["pods", "pinned-chart"]) == {
        "helm",
        "api",
        "pods",
        "chart:traefik",
        "pinned-chart:traefik",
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
        (lambda: claim("s", needs=[3]), "must be text"),
        (lambda: claim("s", section=3), "must be text"),
        (lambda: claim("s", erratum="wrong"), "must be an Erratum"),
        (lambda: Erratum("x", cert_manager="1"), 'such as cert_manager=">=4"'),
        (lambda: claim("s", time_limit=float("nan")), "number of seconds"),
        (lambda: Erratum("x", severity="major"), 'must be "error" or "minor"'),
        (lambda: claim("s", notes="One."), "must be a list of texts"),
        (lambda: claim("s", applies_to="helm>=4"), "applies_to must be such as"),
        (lambda: claim("s", applies_to={"helm": "4"}), "no version specifier"),
        (lambda: claim(len), "begins with its statement"),
    ],
)
def test_a_slip_is_refused_where_it_is_declared(declare, words):
    with pytest.raises(UsageError, match=words):
        declare()


@pytest.mark.parametrize(
    ("needs", "scope", "words"),
    [
        (["apy"], {}, "Did you mean api?"),
        (["traefik"], {}, "Did you mean chart:traefik?"),
        ([], {"kubectl": ">=1"}, "has no cluster"),
        ([], {"heml": ">=4"}, "Did you mean helm?"),
        ([], {"traefik": ">=41"}, 'Add "chart:traefik" to the needs'),
        (["api"], {"gateway_api": ">=1.5"}, 'Add "gateway-api" to the needs'),
        (["registry"], {"registry": ">=2"}, "Give [needs.registry] a version"),
    ],
)
def test_what_the_course_does_not_know_is_refused(needs, scope, words):
    declared = Claim("a/b", "s", needs=tuple(needs), errata=(Erratum("x", **scope),))

    with pytest.raises(UsageError) as refused:
        declared.within(load().needs)

    assert words in str(refused.value)


@pytest.mark.parametrize(
    ("version", "applies"), [("1.5.1", True), ("v1.5.0-debian.2", True), ("1.4.9", False)]
)
def test_erratum_is_scoped_to_a_chart_or_an_add_on(version, applies):
    assert Erratum("x", gateway_api=">=1.5").applies_to({"gateway-api": version}) is applies
