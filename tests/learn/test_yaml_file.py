import codecs
import itertools
import json
from dataclasses import replace

import pytest
from support.commands import run

from kindlab.learn import Unsolved, yaml_file
from kindlab.learn.folder import Folder
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

CLEAN = "name: café\nweb:\n  port: 80\n  open: true\nadmin:\n  port: 90\n  open: true\n"
MEANING = {"name": "café", "web": {"port": 80, "open": True}, "admin": {"port": 90, "open": True}}
NBSP = "\u00a0"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "v.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return Folder(tmp_path).read("v.yaml")

    return read


@pytest.fixture
def refusal(read):
    def refusal(content):
        with pytest.raises(Unsolved) as caught:
            read(content)
        return caught.value.found

    return refusal


SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "powershell": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "no final newline": CLEAN.rstrip(),
    "comments": CLEAN.replace("\n", f"  # note{NBSP}:\tvoilà\n"),
    "a tab after a colon": CLEAN.replace(": ", ":\t"),
}
RESTYLED = {
    "flow": "{name: café, web: {port: 80, open: yes}, admin: {port: 90, open: On}}",
    "json": json.dumps(MEANING, indent="\t"),
    "anchor": CLEAN.replace("true", "&open true", 1).replace("open: true", "open: *open"),
    "anchor reused": CLEAN.replace("port: ", "port: &port "),
    "merge": "name: café\nweb: &web {port: 80, open: true}\nadmin: {<<: *web, port: 90}",
    "empty documents": f"---\n# nothing\n---\n{CLEAN}...\n---\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_keeps_its_meaning_and_its_lines_however_it_is_saved(read, content):
    (document,) = read(content).documents

    assert document == MEANING
    assert (document.lines["admin"], document.admin.lines["open"]) == (5, 7)


@pytest.mark.parametrize("content", RESTYLED.values(), ids=RESTYLED)
def test_a_file_keeps_its_meaning_in_any_style(read, content):
    assert read(content).documents == [MEANING]


def test_yml_is_as_good_as_yaml(tmp_path):
    (tmp_path / "v.yml").write_bytes(CLEAN.encode())

    assert Folder(tmp_path).read("v.yaml").documents == [MEANING]


def test_documents_come_in_order_with_the_lines_of_the_whole_file(read):
    first, second = read("a: 1\n---\nb: 2\n").documents

    assert (first, second, second.lines) == ({"a": 1}, {"b": 2}, {"b": 3})


def test_a_value_remembers_its_last_spelling(read):
    (document,) = read("a: &a 1.20\nb: *a\nc: 1\nc: [2]\n").documents

    assert document.spellings == {"a": "1.20", "b": "1.20"}


def test_a_non_breaking_space_within_text_is_only_text(read):
    content = f'a: "x:{NBSP}y"\nb: |\n  {NBSP}z\nc: 10{NBSP}km\n'

    assert read(content).documents == [{"a": f"x:{NBSP}y", "b": f"{NBSP}z\n", "c": f"10{NBSP}km"}]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("above", ["# plain", "# répliques désirées, 日本語, 🚀🚀🚀🚀🚀🚀🚀🚀"])
@pytest.mark.parametrize(
    ("third_line", "cause"),
    [
        ("\tb: 1", "indented with a tab"),
        ("  \tb: 1", "indented with a tab"),
        (f"{NBSP}{NBSP}b: 1", "non-breaking space"),
        (f" {NBSP}b: 1", "non-breaking space"),
        (f"  b:{NBSP}1", "non-breaking space"),
        (f"  b{NBSP}: 1", "non-breaking space"),
        (f"  b: 1{NBSP}", "non-breaking space"),
        (f"  b: 1{NBSP}# note", "non-breaking space"),
        (f"  -{NBSP}b", "non-breaking space"),
        (NBSP, "non-breaking space"),
        ("```", "Markdown fence"),
        ("  b: c: d", "mapping values are not allowed"),
        ("  b: *nowhere", "*nowhere"),
        ("  b: {{ .Values.b }}", "a key is not text"),
        ("  <<: 1", "must merge a mapping"),
        ("  b: \x07", "control character"),
    ],
)
def test_a_slip_is_told_with_its_file_line_and_cause(refusal, newline, above, third_line, cause):
    found = refusal(newline.join([above, "a:", third_line, "z: 1", ""]))

    assert found.startswith("v.yaml, line 3: ")
    assert cause in found


@pytest.mark.parametrize("opening", ['"x', "[x, y", "{x: y"])
def test_what_is_never_closed_is_traced_to_where_it_opens(refusal, opening):
    assert "from line 2" in refusal(f"a: 1\nb: {opening}\nc: 3\nd: 4\n")


def test_another_encoding_is_named(refusal):
    assert refusal("a: 1\nb: café\n".encode("cp1252")) == "v.yaml, line 2: it is not in UTF-8"


def test_the_size_limit_is_exact(read, refusal):
    fitting = "a: 1\n".ljust(yaml_file.SIZE_LIMIT, "#")

    assert read(fitting).documents == [{"a": 1}]
    assert refusal(fitting + "#") == "v.yaml: it is larger than 1 MiB"


def chain(length, link, first="{k: v}"):
    links = (f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}" for n in range(length))
    return "\n".join([f"a0: &a0 {first}", *links])


BOMBS = {
    "lists": chain(40, "[*, *, *, *]"),
    "merges": chain(40, "{<<: [*, *, *, *]}"),
    "long text": chain(7, "[*, *, *, *]", first="x" * 500_000),
    "deep aliases": chain(500, "[*]"),
    "deep brackets": "[" * 500 + "]" * 500,
    "circular": "a: &a [*a]",
}


@pytest.mark.parametrize("content", BOMBS.values(), ids=BOMBS)
def test_a_bomb_is_refused_before_it_expands(refusal, content):
    assert "expand beyond reason" in refusal(content)


_NUMBERS = """
    0 00 7 007 08 0123 089 1_000 1__0 1_ _1 0x1F 0X1f 0x 0xG 0x_1 0o17 0O17 0o8 0b101 0B1 0b2 1.20
    1. .5 ._5 .5_0 1.2.3 1e3 1E+3 1e-3 1.5e3 1e .e3 1e999 0.0 1_0.5 1:30 1,000 ٣ 20240115
    9223372036854775807 18446744073709551616 0b1111111111111111111111111 0xFFFFFFFFFFFFFFFFF
    000000000000000000000000017
"""
_WORDS = """
    y Y n N yes Yes YES yEs no NO on On oN off OFF true True TRUE tRUE false t f null Null NULL
    nULL ~ nil none inf nan 2024-01-15 2024-01-15T10:00:00Z = v1.2 50% "2" 'false' "null"
"""
FORMS = [
    *map("".join, itertools.product(["", "-", "+"], _NUMBERS.split())),
    *_WORDS.split(),
    *["", "!!str 1", "!!str true", '!!int "3"', "!!float 1", "! 12", "!custom 12", ">-\n  12"],
    *["{on: 1, 2: 2, 0x10: 3, 1.50: 4, 1.0: 5}", "{k: 1, k: 2}", "{'<<': 1}"],
    *["{<<: {k: 1}, k: 2}", "{k: 2, <<: {k: 1}}", "{<<: [{k: 1}, {k: 2, l: 2}]}"],
    "[&x 1, &x 2, *x]",
]


def comparable(value):
    """Helm holds every number as a float, and true is not 1."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    return ("number", float(value)) if type(value) in {int, float} else value


@pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])
def test_values_get_the_types_that_the_real_helm_gives_them(read, tmp_path, helm):
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
    (tmp_path / "chart/templates/all.yaml").write_text("{{ toJson .Values }}")
    file = read("all:\n" + "".join(f"- {form}\n" for form in FORMS))
    program = Supplier(replace(Settings.load(), helm=helm, helm_bin=None)).helm.path

    ran = run(
        [program, "template", tmp_path / "chart", "-f", file.path],
        env={"HOME": tmp_path, "KUBECONFIG": tmp_path / "none"},
    )

    assert ran.status == 0, ran.text
    theirs, ours = json.loads(ran.stdout.splitlines()[-1])["all"], file.documents[0]["all"]
    differences = {
        form: (mine, helms)
        for form, mine, helms in zip(FORMS, ours, theirs, strict=True)
        if comparable(mine) != comparable(helms)
    }
    assert differences == {}
