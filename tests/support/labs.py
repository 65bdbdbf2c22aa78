"""The built-in labs' claims, as `kindlab list` finds them."""

from functools import cache

from kindlab.claims.claim import Claim
from kindlab.claims.ids import PAGE_SUFFIXES
from kindlab.course.course import load
from support.commands import kindlab


@cache
def listed_claims():
    return kindlab("list", "--json", env={"KINDLAB_LABS": None}).json()["claims"]


@cache
def built_in_claims():
    needs = load().needs
    return [
        Claim(
            c["id"], c["statement"], c["section"], tuple(c["needs"]), control=c["control"]
        ).within(needs)
        for c in listed_claims()
        if not c["id"].endswith(PAGE_SUFFIXES)
    ]
