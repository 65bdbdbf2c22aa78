import pytest
from support.labs import built_in_claims

from kindlab.errors import UsageError
from kindlab.report import shards
from kindlab.report.model import Shard


@pytest.mark.parametrize("count", [1, 2, 3, 7, 500])
def test_the_parts_are_even_and_cover_the_course_in_any_order(count):
    claims = built_in_claims()

    parts = [shards.share(claims, Shard(index + 1, count)) for index in range(count)]

    assert sorted(id_ for part in parts for id_ in part) == sorted(claim.id for claim in claims)
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
    assert shards.share(reversed(claims), Shard(1, count)) == parts[0]
    slow = {claim.id for claim in claims if claim.needs == ("pods",)}
    assert max(len(part & slow) for part in parts) <= len(slow) // count + 2


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "-1/2", "a/b", "1/2/3", ""])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(UsageError, match="must be I/N"):
        shards.parse(text)
