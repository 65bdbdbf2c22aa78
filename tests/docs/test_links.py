"""Whatever the manual points to exists, and so does whatever points to the manual."""

import re
import shlex
import tomllib

from support.manual import PAGES, ROOT, anchors, blocks, code_spans, links, name_of

from docgen.command_line import commands


def leads_somewhere(folder, link):
    path, _, anchor = link.partition("#")
    target = (folder / path).resolve()
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_and_a_heading():
    dead = [
        f"{name_of(page)}: {link}"
        for page in PAGES
        for link in links(page)
        if not leads_somewhere(page.parent, page.name + link if link[0] == "#" else link)
    ]
    assert dead == []


def test_readme_links_to_every_page():
    readme, *others = PAGES
    linked = {link.partition("#")[0] for link in links(readme)}
    assert {name_of(page) for page in others} - linked == set()


def test_every_page_that_the_code_names_exists():
    folders = ("src", "docgen", "benchmarks", "manifests", "scripts", ".github")
    files = [ROOT / "kindlab.toml", *(it for f in folders for it in (ROOT / f).rglob("*"))]
    named = {
        page
        for file in files
        if file.is_file() and file.suffix != ".pyc"
        for page in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace"))
    }
    assert "docs/reference/pins.md" in named
    assert sorted(page for page in named if not leads_somewhere(ROOT, page)) == []


def test_account_of_a_run_names_files_that_exist():
    named = [span for span in code_spans(ROOT / "docs/one-run.md") if re.match(r"\w+/", span)]
    assert named
    assert [
        it for it in named if not any((at / it).exists() for at in (ROOT / "src/kindlab", ROOT))
    ] == []


def test_developers_table_has_the_packages_in_their_layers():
    (contract,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"][
        "contracts"
    ]
    names = re.findall(r"\w+", " ".join(contract["layers"]))

    table = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/development.md").read_text(), re.M)

    assert table == ["testing", *(it for it in names if (ROOT / "src/kindlab" / it).is_dir())]


def flags_of(command):
    return {"--help", *(flag for it in command.params for flag in (*it.opts, *it.secondary_opts))}


def slips_in(line):
    """Of a line that begins with `kindlab`. A word in capitals stands for any command."""
    name, *words = shlex.split(line, comments=True)
    while words and hasattr(commands()[name], "commands") and words[0][0].islower():
        if (name := f"{name} {words.pop(0)}") not in commands():
            return [name]
    known = flags_of(commands()[name])
    if name == "kindlab nightly run":
        known |= flags_of(commands()["kindlab run"])
    flags = (word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word))
    return [f"{name} {flag}" for flag in flags if flag not in known]


def command_lines(page):
    typed = [line for it in blocks(page, "console") for line in re.findall(r"^\$ (.*)", it, re.M)]
    scripts = [it.replace("\\\n", " ") for it in blocks(page, "sh")]
    text = "\n".join([*typed, *scripts, *code_spans(page)])
    return re.findall(r"(?:^ *|do |\()(kindlab [^\n#|;)]*)", text, re.M)


def test_every_command_and_flag_that_is_shown_exists():
    shown = [(page, line) for page in PAGES for line in command_lines(page)]
    assert len(shown) > 100
    assert [f"{name_of(page)}: {slip}" for page, line in shown for slip in slips_in(line)] == []


def test_a_wrong_command_or_flag_is_noticed():
    assert slips_in("kindlab report dif a b") == ["kindlab report dif"]
    assert slips_in("kindlab plan a.md --json --update") == ["kindlab plan --update"]
