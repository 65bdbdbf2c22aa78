import pytest

from kindlab.bisect import ranges
from kindlab.errors import UsageError

HELM = ["3.18.5", "3.19.0", "3.20.0", "4.0.0", "4.0.5", "4.1.0", "4.1.3", "4.2.0", "4.10.0"]
PINNED = {"3": "3.19.0", "4": "4.2.0"}


def releases(text, pinned=PINNED):
    return ranges.take_from({"helm": text})[0].among(HELM, pinned)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("4.0.5..4.1.3", ("4.0.5", "4.1.3")),
        ("v3.20.0 .. v4.0.0", ("3.20.0", "4.0.0")),
        ("3..4", ("3.19.0", "4.2.0")),
        ("4.0..4.1", ("4.0.0", "4.1.3")),
        ("4.1..4.1", ("4.1.0", "4.1.3")),
    ],
)
def test_ends(text, ends):
    found = releases(text)
    assert found == HELM[HELM.index(ends[0]) : HELM.index(ends[1]) + 1]


def test_a_line_whose_pinned_release_cannot_be_had_stands_for_what_can():
    assert releases("3..4.0.0", {"3": "3.19.7"}) == HELM[:4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4.2.0..4.0.0", "older release first: --helm 4.0.0..4.2.0"),
        ("4..4.2.0", "Both ends"),
        ("4.0.0..", "a version at each end"),
        ("..4", "a version at each end"),
        ("3...4", "a version at each end"),
        ("3..4..5", "a version at each end"),
        ("3..latest", "a version at each end"),
        ("4.1.0", "no range"),
        ("4.0.0..4.1.2", "such as 4.1.0 or 4.1.3"),
        ("4..5", "Helm 5 is not among"),
    ],
)
def test_bad_range(text, words):
    with pytest.raises(UsageError, match=words):
        releases(text)


def test_two_ranges_are_refused():
    with pytest.raises(UsageError, match=r"--helm 3\.\.4 and --chart web=1\.\.2"):
        ranges.take_from({"helm": "3..4", "chart": ["web=1..2"]})


def test_the_other_settings_stay_and_a_path_is_no_range():
    flags = {"helm": "3", "chart": ["db=../db", "web=1.0.0..2.0.0", "up=.."]}

    found, others = ranges.take_from(flags)

    assert str(found) == "--chart web=1.0.0..2.0.0"
    assert others == {"helm": "3", "chart": ["db=../db", "up=.."]}
