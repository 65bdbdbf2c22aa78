"""The HTML report, opened from a file in the Chromium on PATH."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from kindlab.errors import UsageError
from kindlab.report import files
from kindlab.report.html import render
from kindlab.report.model import Report, Result, Shard

HOSTILE = "</script></pre>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7*7 }}&lt;"


def command(text, stdout="", **more):
    blank = {"stdin": "", "status": 0, "stderr": "", "seconds": 0}
    return {**blank, "command": text, "stdout": stdout, **more}


def timeline(text="An update"):
    def state(seconds, desired, available):
        counts = {"desired": desired, "available": available}
        replica_set = {"name": text, "image": text, "revision": 1, "ready": available, **counts}
        return {"seconds": seconds, "replica_sets": [replica_set], **counts}

    return {
        "title": text,
        "bounds": {"replicas": 4, "max_pods": 5, "min_available": 3},
        "states": [state(0, 4, 4), state(1, 5, 3), state(3, 4, 4)],
        "pod_states": [],
    }


def cell(helm, *claims, **more):
    environment = {"kubernetes": "1.34.3", "helm": helm, "substitutions": []}
    return Report(environment, "2026-01-02T03:04:05+00:00", claims=list(claims), **more)


def cell_full_of(text, **more):
    """Has the text wherever a report can."""
    words = ["statement", "section", "control", "reason", "expected", "seen", "location", "rerun"]
    broken = Result(
        f"{text}/{text}",
        "broken",
        **dict.fromkeys([*words, "namespace"], text),
        needs=[text],
        transcript=[command(text, text, stdin=text, stderr=text, status=1), {"note": text}],
        figures=[{"name": text, "seen": text, "lesson": [text]}],
        timelines=[timeline(text)],
        diagnostics={text: [text]},
    )
    others = [Result(f"a/{v}", v, corrections=[text]) for v in ("erratum", "error", "blocked")]
    change = dict.fromkeys(["what", "pinned", "used", "why"], text)
    environment = {"helm": text, "engine": text, "substitutions": [change]}
    claims = [broken, *others, Result("a/confirmed", "confirmed")]
    return Report(environment, text, claims=claims, not_run=[f"b/{text}"], cell=text, **more)


SURGE = Result(
    "rollouts/surge",
    "confirmed",
    statement="At most five pods are wanted.",
    section="Régler maxSurge",
    figures=[{"name": "seconds", "seen": 21.9, "lesson": 10.1}],
    timelines=[timeline()],
)
WAIT = Result(
    "helm/wait",
    "confirmed",
    statement="--wait waits for the load balancer.",
    transcript=[command("helm version", "v3.19.0\n")],
)
WAIT_ERRATUM = replace(
    WAIT,
    verdict="erratum",
    corrections=["Helm 4 returns at once."],
    transcript=[command("helm version", "v4.2.0\n"), command("helm get all", "line\n" * 30)],
)
STATUS = Result(
    "helm/status",
    "broken",
    statement="The status stays deployed.",
    expected="'deployed'",
    seen="'failed'",
    diagnostics={"events": ["Warning BackOff pod/web"]},
)
HUB = Result("helm/hub", "blocked", reason="This needs the internet.")
MATRIX = [cell("3.19.0", SURGE, WAIT, STATUS, HUB), cell("4.2.0", SURGE, WAIT_ERRATUM, STATUS, HUB)]


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH; on Debian: apt-get install chromium")
    # Playwright turns off Chromium's own background traffic. No name resolves, either.
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens cells as a page. Every test also fails on a request, a dialog or a console message."""
    path = tmp_path / "report.html"
    seen = []
    listeners = {
        "request": lambda request: request.url.startswith(path.as_uri()) or seen.append(request),
        "dialog": lambda dialog: (seen.append(dialog.message), dialog.dismiss()),
        "console": lambda message: seen.append(message.text),
        "pageerror": lambda error: seen.append(error),
    }

    def show(cells, fragment="", width=1280):
        path.write_text(render(cells), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri() + fragment)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert seen == []


def listed(page):
    return page.locator(".claim:visible .name").all_inner_texts()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.locator(".transcript li").first.wait_for()


def test_page_opens_on_broken_then_errors_then_blocked_with_each_cause_once(show):
    errors = [Result(f"a/{name}", "error", reason="The engine stopped.") for name in "xy"]
    page = show([cell("4.2.0", HUB, *errors, STATUS, SURGE)])

    expect(page.locator("h1")).to_have_text("1 claim broken, 2 in error, 1 blocked")
    expect(page.locator("#attention .verdict")).to_have_text(["broken", "error", "blocked"])
    expect(page.locator("#attention dd")).to_have_text(["'deployed'", "'failed'"])
    expect(page.locator("#attention").get_by_text("The engine stopped.")).to_be_in_viewport()


def test_all_clear_is_followed_by_the_errata_and_names_substitutions(show):
    report = cell("4.2.0", SURGE, WAIT_ERRATUM)
    change = {"what": "Traefik chart", "pinned": "41.6.1", "used": "41.3.0", "why": "cached"}
    report.environment["substitutions"].append(change)
    page = show([report])

    expect(page.locator("h1")).to_have_text("All clear")
    expect(page.locator("section").first.get_by_text("Helm 4 returns at once.")).to_be_in_viewport()
    expect(page.get_by_role("link", name="1 substitution")).to_be_in_viewport()
    expect(page.locator("#substitutions")).to_contain_text("41.3.0 instead of 41.6.1")


def test_canary_warns_only_of_what_the_pins_do_not_share(show):
    canary = cell("4.3.0", STATUS, HUB, canary=True, cell="newest Helm")
    page = show([cell("4.2.0", replace(STATUS, verdict="confirmed"), HUB), canary])

    expect(page.locator("h1")).to_have_text("1 claim blocked")
    expect(page.locator("#canaries .id")).to_have_text(["helm/status"])
    expect(page.locator("#canaries .where")).to_contain_text("newest Helm")


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (cell("4", SURGE, not_run=["helm/wait"]), "1 claim not run"),
        (cell("4", SURGE, interrupted=True), "The run was interrupted"),
        (cell("4", SURGE, shard=Shard(1, 3)), "Part 1 of 3"),
        (cell("4", STATUS, controls=True), "1 control broken"),
        (cell("4"), "No claim was run"),
    ],
)
def test_partial_run_says_so_at_the_top(show, report, words):
    expect(show([report]).locator("header")).to_contain_text(words)


def test_grid_gives_each_verdict_in_words_and_in_a_shape_of_its_own(show):
    page = show([*MATRIX, cell("5.0.0", SURGE, not_run=["helm/hub"])])
    marks = page.locator("[id='helm/wait'] summary")
    for name in ("Helm 3: confirmed", "Helm 4: erratum", "Helm 5: not selected"):
        expect(marks.get_by_role("img", name=name)).to_be_visible()
    expect(page.get_by_role("img", name="Helm 5: not run")).to_be_visible()
    shapes = page.evaluate(
        """[...document.querySelectorAll('.marks use')]
           .map(use => document.querySelector(use.getAttribute('href')).innerHTML)"""
    )
    assert len(set(shapes)) == 6


def test_filters_narrow_the_grid_and_combine(show):
    page = show(MATRIX)
    page.get_by_label("only where versions differ").check()
    assert listed(page) == ["wait"]
    page.get_by_label("only where versions differ").uncheck()

    page.get_by_role("checkbox", name="broken").check()
    page.get_by_role("checkbox", name="confirmed").check()
    assert listed(page) == ["status", "wait", "surge"]
    page.get_by_label("Lab", exact=True).select_option("helm")
    assert listed(page) == ["status", "wait"]
    page.get_by_role("searchbox").fill("ONCE returns")
    assert listed(page) == ["wait"]
    expect(page.locator("#shown")).to_have_text("1 of 4")

    page.get_by_role("searchbox").fill("regler")
    assert listed(page) == []
    page.get_by_role("button", name="Clear the filters").click()
    assert len(listed(page)) == 4
    page.get_by_role("searchbox").fill("regler")
    assert listed(page) == ["surge"]


def test_claim_opens_from_the_keyboard_with_the_evidence_of_each_cell(show):
    page = show(MATRIX)
    claim = page.locator("[id='helm/wait']")
    claim.locator("summary").press("Enter")

    expect(claim.locator("blockquote")).to_have_text("--wait waits for the load balancer.")
    expect(claim.get_by_text("Helm 4 returns at once.")).to_be_visible()
    expect(claim.locator(".stdout:visible")).to_have_text(["v4.2.0"])
    claim.get_by_text("stdout, 30 lines").press("Enter")
    expect(claim.locator(".stdout:visible")).to_have_text(["v4.2.0", "line " * 30])

    claim.get_by_role("button", name="Helm 3").press("Space")
    expect(claim.locator(".stdout:visible")).to_have_text(["v3.19.0"])


def test_mark_in_the_grid_opens_its_own_cell(show):
    page = show(MATRIX)
    page.locator("[id='helm/wait']").get_by_role("img", name="Helm 3").click()
    expect(page.locator(".stdout:visible")).to_have_text(["v3.19.0"])


def test_link_opens_a_claim_that_a_filter_hid(show):
    page = show(MATRIX)
    page.get_by_role("searchbox").fill("surge")
    page.locator("#attention").get_by_role("link", name="helm/status").click()

    expect(page.locator(".diagnostics:visible")).to_have_text("Warning BackOff pod/web")
    expect(page.locator("[id='helm/status'] > summary")).to_be_focused()
    assert page.url.endswith("#helm/status")


def test_address_opens_a_claim_with_its_figures_and_its_rollout_between_its_bounds(show):
    page = show(MATRIX, "#rollouts/surge")
    expect(page.locator(".figure")).to_have_text("seconds seen 21.9 lesson 10.1")
    plot = page.locator(".plot:visible")
    expect(plot).to_be_in_viewport()
    expect(plot.locator("text.bound")).to_have_text(["max 5", "min 3"])

    peak = plot.locator("path.desired").bounding_box()["y"]
    assert peak == pytest.approx(plot.locator("line.bound").first.bounding_box()["y"], abs=4)


def test_hostile_text_stays_text(show):
    page = show([cell_full_of(HOSTILE, interrupted=True), cell_full_of(HOSTILE + "2", canary=True)])
    page.locator("#attention .id").first.click()
    expect(page.locator(".claim[open] blockquote")).to_have_text(HOSTILE)
    unfold(page)

    for part in (".command", ".stdin", ".stdout", ".stderr", ".note", ".diagnostics", "figcaption"):
        assert page.locator(part).first.text_content() == HOSTILE
    assert page.locator("img, [onerror]").count() == 0
    assert page.locator("script").count() == 2


def test_control_characters_and_undecodable_bytes_are_spelt_out(show):
    page = show([cell_full_of("\x1b[31m\x00\udcff")])
    expect(page.locator("#attention .reason").first).to_have_text(r"\x1b[31m\x00\udcff")


def test_policy_stops_a_script_that_got_in(tab, tmp_path):
    path = tmp_path / "tampered.html"
    page = render(MATRIX).replace("<main>", "<main><script>document.title = 'ran'</script>")
    path.write_text(page, encoding="utf-8")
    with tab.expect_console_message(lambda message: "Content Security Policy" in message.text):
        tab.goto(path.as_uri())
    assert tab.title() != "ran"


@pytest.mark.parametrize(("cells", "width"), [(1, 375), (7, 375), (7, 800), (7, 1100)])
def test_long_words_never_scroll_the_page_sideways(show, cells, width):
    page = show([cell_full_of("w" * 200)] * cells, width=width)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_page_follows_the_readers_colour_scheme(show):
    page = show(MATRIX)
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="light")
    expect(page.locator("body")).not_to_have_css("background-color", dark)


def test_lines_that_cells_repeat_are_stored_once():
    def ran(helm):
        return cell(helm, replace(WAIT, transcript=[command("get", f"kind: Pod\nuid: {helm}")]))

    page = render([ran("3"), ran("4")])
    assert (page.count("kind: Pod"), page.count("uid: ")) == (1, 2)


def test_report_folder_holds_the_page(tmp_path):
    files.write(MATRIX, tmp_path)
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == render(MATRIX)


def test_timeline_that_cannot_be_drawn_is_refused_on_reading(tmp_path):
    path = files.write([cell("4.2.0", SURGE)], tmp_path)
    assert files.read(path)[0].claims == [SURGE]
    path.write_text(path.read_text().replace('"max_pods": 5', '"max_pods": "five"'))
    with pytest.raises(UsageError, match=r"bounds\.max_pods must be a number"):
        files.read(path)


@pytest.mark.parametrize("first", ["differs", "failed"])
def test_overview_shows_a_diff_only_under_the_step_that_it_belongs_to(show, first):
    steps = {
        "differs": {"command": "kubectl get pods", "status": "differs", "diff": "- old\n+ new"},
        "failed": {"command": "kubectl gte", "status": "failed"},
    }
    in_order = [steps.pop(first), *steps.values()]
    numbered = [step | {"line": line} for line, step in enumerate(in_order, 1)]

    page = show([cell("4.2.0", Result("a.md", "broken", reason="a.md:1", steps=numbered))])

    assert ("+ new" in page.locator("#attention").inner_text()) == (first == "differs")
