from datetime import date

import pytest
from support.commands import kindlab

from kindlab.course.image_names import Reference
from kindlab.errors import UsageError
from kindlab.supply import end_of_support
from kindlab.supply.artifacts import Substitution
from kindlab.supply.assembly.recipe import Recipe
from kindlab.supply.pins import Pins

SHIPPED = Pins()
NEWER_KIND = '[tools.kind]\nversion = "9.0.0"\n'


@pytest.fixture
def overridden(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return Pins(tmp_path / "mine.toml")

    return load


def test_shipped_pins_all_carry_digests():
    images = [pin.image for pin in (*SHIPPED.nodes.values(), *SHIPPED.images.values())]

    assert [name for name in images if not Reference.parse(name).digest] == []
    assert all("linux-amd64" in tool.sha256 for tool in SHIPPED.tools.values())
    assert all(chart.sha256 for chart in SHIPPED.charts.values())


def test_every_shipped_image_and_every_line_but_the_canaries_can_come_from_packages_too():
    counting = [line for line, pin in SHIPPED.nodes.items() if not pin.canary]

    assert all(Recipe.named(pin.recipe, SHIPPED) for pin in SHIPPED.images.values())
    assert all(SHIPPED.tools[f"kubectl-{line}"].package for line in counting)
    assert SHIPPED.defaults.kubernetes == max(counting)


def test_line_defined_in_full_keeps_the_files_kind_and_counts_as_before_it_was_shipped(overridden):
    line = (
        'nodes."1.35" = {version = "1.35.0", image = "kindest/node:v1.35.0", kind_config = "stock"}'
    )

    pins = overridden(f"{line}\n{NEWER_KIND}")

    assert (pins.tools[pins.nodes["1.35"].kind].version, pins.nodes["1.35"].canary) == (
        "9.0.0",
        False,
    )


def test_line_changed_in_part_keeps_its_kind(overridden):
    node = overridden('nodes."1.37" = {version = "1.37.1", image = "kindest/node:v1.37.1"}').nodes[
        "1.37"
    ]

    assert (node.kind, node.canary) == ("kind-0.33", True)


@pytest.mark.parametrize(
    ("today", "lines"),
    [("2026-06-28", []), ("2026-06-29", ["1.33"]), ("2027-03-01", ["1.33", "1.34", "1.35"])],
)
def test_support_ends_after_its_last_day(today, lines):
    assert list(end_of_support.ended(SHIPPED, date.fromisoformat(today))) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_override_is_a_substitution_and_leaves_the_rest(overridden, encoding):
    pins = overridden(NEWER_KIND.replace("\n", "\r\n"), encoding)

    before = SHIPPED.tools["kind"]
    assert pins.substitutions == [
        Substitution("pin tools.kind.version", before.version, "9.0.0", "--pins")
    ]
    assert (pins.tools["kind"].url, pins.nodes) == (before.url, SHIPPED.nodes)


def test_another_version_does_not_inherit_the_digests(overridden):
    digest = f'sha256.linux-arm64 = "{"a" * 64}"'

    assert overridden(NEWER_KIND).tools["kind"].sha256 == {}
    assert overridden(NEWER_KIND + digest).tools["kind"].sha256 == {"linux-arm64": "a" * 64}


def test_another_url_keeps_the_digests_and_hides_its_password(overridden):
    pins = overridden('tools.kind.url = "http://me:hunter2@127.0.0.1/kind"')

    assert pins.tools["kind"].sha256 == SHIPPED.tools["kind"].sha256
    assert [change.used for change in pins.substitutions] == ["http://127.0.0.1/kind"]


def test_added_pin_hides_its_password_too(overridden):
    url = "http://me:hunter2@127.0.0.1/x"
    pins = overridden(f'tools.x = {{version = "1", url = "{url}", checksum_url = "{url}"}}')

    assert "hunter2" not in repr(pins.substitutions)


def test_need_by_its_old_name_is_the_same_pin(overridden):
    assert overridden('images.traefik.need = "chart"').substitutions == []


def test_restating_a_pin_is_no_substitution(overridden):
    assert overridden(f'tools.kind.version = "{SHIPPED.tools["kind"].version}"').substitutions == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tools: {}", "as TOML"),
        ("[tool.kind]", "Did you mean tools?"),
        ("tools = 1", "tools must be a table"),
        ('tools.kind = "1.0.0"', "must be a table"),
        ('tools.kind.verison = "1"', "Did you mean version?"),
        ('tools.knid.version = "1"', "Did you mean kind?"),
        ("defaults.kubernetes = 1.30", "must be text in quotes"),
        ('tools.kind.version = "v1.0.0"', "with no v in front"),
        ('tools.kind.url = "example.org/kind"', "starts with http"),
        ('tools.kind.sha256 = "abc"', "must be a table"),
        ('tools.kind.sha256.linux-amd64 = "abc"', "64 lower-case hexadecimal digits"),
        (f'tools.kind.sha256.linux-x86_64 = "{"a" * 64}"', "unknown platform 'linux-x86_64'"),
        ('images.traefik.image = "Traefik 3"', "must be NAME:TAG"),
        ('images.traefik.package = "treafik"', "Did you mean traefik?"),
        ('packages.kind.file = "kind"', "file name of a conda package"),
        (f'nodes."{SHIPPED.defaults.kubernetes}".kind_config = "x"', "stock or assembled"),
        ('nodes."1.37".kind = "kind-0.3"', "Did you mean kind-0.33?"),
        ('nodes."1.37".canary = "no"', "must be true or false"),
        ('nodes."1.37".end_of_support = "28/10/2027"', "a date such as"),
        ('nodes."1.37".end_of_support = "2027-02-30"', "is no date"),
        ('nodes.1.34.version = "1.34.1"', 'Write [nodes."1.34"]'),
    ],
)
def test_bad_pins_file_is_named_with_its_fault(overridden, text, cause):
    with pytest.raises(UsageError) as refused:
        overridden(text)

    assert "mine.toml" in str(refused.value)
    assert cause in str(refused.value)


def test_bad_pins_file_is_wrong_usage_and_fetches_nothing(publishers, server):
    publishers.pins["tools"]["kind"]["version"] = 1

    ran = kindlab("setup", env=publishers.env())

    assert (ran.status, server.requests) == (2, [])
    assert "must be text in quotes" in ran.text
