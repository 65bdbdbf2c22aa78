import re

from markdown_it import MarkdownIt
from support.reports import cell, result, step, substitution

from kindlab.report import as_markdown, diff_views, errata
from kindlab.report.diff import compare

HOSTILE = "a | b ``` `<img src=x>` </details>\n```\n# big <script>x</script> [l](u) ![i](u) \x1b[2J"


def as_html(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def test_attention_comes_before_the_grid_and_the_substitutions():
    old = cell(result("a"), result("b", "broken"), helm="3.19.0")
    new = cell(result("a", "erratum"), result("b"), substitutions=[substitution("41.3.0")])

    text = as_markdown.render([old, new])

    assert re.findall("^##? (.*)", text, re.MULTILINE) == [
        "kindlab: 1 broken",
        "Needs attention",
        "Errata: 1 error, 0 minor",
        "Claims by versions",
        "Substitutions",
    ]
    assert "| b | ❌ broken | ✅ confirmed |" in text
    assert "| 41.3.0 | from the cache | Kubernetes 1.34, Helm 4 |" in text


def test_a_canary_warns_apart():
    text = as_markdown.render(
        [cell(result("a")), cell(result("a", "broken"), cell="n", canary=True)]
    )

    assert text.startswith("# kindlab: nothing is broken; a canary warns\n")
    assert "Needs attention" not in text
    assert "a went wrong" in text.partition("## Canary warnings")[2]


def test_a_dead_cluster_is_told_of_once():
    errors = [result(f"c{n}", "error", reason="The node died.") for n in range(100)]

    text = as_markdown.render([cell(*errors)])

    assert text.count("The node died.") == 1
    assert "and 94 more" in text


def test_a_terrible_night_fits_a_job_summary_and_keeps_its_grid():
    story = dict.fromkeys(["reason", "location", "expected", "seen"], "é " * 3000)

    text = as_markdown.render([cell(*(result(f"c{n}", "broken", **story) for n in range(40)))])

    assert len(text.encode()) <= as_markdown.LIMIT
    assert "left out for its size" in text
    assert "<td>c39</td>" in as_html(text)


def test_text_stays_text_in_every_markdown():
    fields = dict.fromkeys(["statement", "section", "reason", "location", "seen"], HOSTILE)
    fields |= {"corrections": [HOSTILE], "transcript": [step(HOSTILE, HOSTILE)]}
    results = [result(verdict, verdict, **fields) for verdict in ("broken", "blocked", "erratum")]
    cells = [cell(), cell(*results, cell=HOSTILE, substitutions=[substitution(HOSTILE)])]
    changes = compare([cell(result("erratum"))], cells[1:])

    for text in (
        as_markdown.render(cells),
        diff_views.as_markdown(changes),
        errata.sheets(cells)["demo"],
    ):
        html = as_html(text)
        assert "&lt;script&gt;x&lt;/script&gt;" in html
        assert not re.search(r"<(img|script|a)\b|<h1>big|\x1b", html)
        assert html.count("<details>") == html.count("</details>")
