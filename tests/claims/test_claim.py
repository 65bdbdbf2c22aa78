import pytest

from kindlab import Erratum
from kindlab.claims.needs import with_implied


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
