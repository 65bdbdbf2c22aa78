"""The built-in labs' claims, as `kindlab list` finds them."""

from functools import cache

from kindlab.claims.claim import Claim
from kindlab.claims.ids import PAGE_SUFFIXES
from kindlab.course.course import load
from support.commands import kindlab


@cache
def built_in_claims():
    listed = kindlab("list", "--json", env={"KINDLAB_LABS": None}).json()["claims"]
    needs = load().needs
    return [
        Claim(
            c["id"], c["statement"], c["section"], tuple(c["needs"]), control=c["control"]
        ).within(needs)
        for c in listed
        if not c["id"].endswith(PAGE_SUFFIXES)
    ]
