"""Which pages a change touches."""

from pathlib import Path

import pytest

TOML = "kindlab.toml"
COURSE = """\
pages = ["docs/*.md"]
exclude = ["docs/draft.md"]
sequences = [["docs/first.md", "docs/second.md"]]

[urls]
"https://example.com/files/" = "served/"

[charts.shop]
path = "charts/shop"

[needs.base]
manifests = ["addons/base"]

[needs.shop]
implies = ["base"]
charts = [{ chart = "shop", values = ["addons/values.yaml"] }]

[needs.hooked]
install = "addons/hooks.py:install"
"""
DIGEST, OTHER = "sha256:" + "a" * 64, "sha256:" + "b" * 64


def page(*commands, before=""):
    return f"# A page\n\n{before}\n\n```sh\n" + "\n".join(commands) + "\n```\n"


PAGES = {
    "plain": page("kubectl create deployment served --image=nginx", before="[Next](first.md)"),
    "first": page("kubectl apply -f web.yaml"),
    "second": page("kubectl get pods"),
    "mapped": page("kubectl apply -f https://example.com/files/a.yaml"),
    "based": page("true", before="<!-- kindlab: needs base -->"),
    "shopping": page("true", before="<!-- kindlab: needs shop -->"),
    "hooking": page("true", before="<!-- kindlab: needs hooked -->"),
}
FILES = {
    TOML: COURSE,
    "kindlab.lock": f'[images]\n"nginx:latest" = "{DIGEST}"\n"redis:7" = "{DIGEST}"\n',
    **{f"docs/{name}.md": text for name, text in PAGES.items()},
    **dict.fromkeys(["docs/draft.md", "more/extra.md"], page("true")),
    **dict.fromkeys(["docs/web.yaml", "docs/unused.yaml", "served/a.yaml", "served/b.yaml"], ""),
    **dict.fromkeys(["addons/values.yaml", "addons/data.txt", "charts/shop/Chart.yaml"], ""),
    "addons/base/db.yaml": "image: redis:7",
    "addons/hooks.py": 'def install(context):\n    context.course / "addons" / "data.txt"\n',
}
KNOWN = """\
[[known]]
page = "docs/plain.md"
command = "true"
difference = "-"
seen_on = []
fingerprint = "0123456789ab"
"""


def cases(names, **table):
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


@cases(
    ("edit", "touched"),
    nothing=({}, ""),
    one_page=({"docs/plain.md": ("A page", "One page")}, "plain"),
    a_new_page=({"docs/new.md": page("true")}, "new"),
    a_deleted_page=({"docs/plain.md": None}, ""),
    an_earlier_page=({"docs/first.md": ("A page", "One page")}, "first second"),
    a_later_page=({"docs/second.md": ("A page", "One page")}, "second"),
    a_file=({"docs/web.yaml": "new"}, "first second"),
    a_deleted_file=({"docs/web.yaml": None}, "first second"),
    unused_files=({"docs/unused.yaml": "new", "served/b.yaml": None, "README.md": ""}, ""),
    a_mapped_file=({"served/a.yaml": "new"}, "mapped"),
    a_deleted_mapped_file=({"served/a.yaml": None}, "mapped"),
    an_implied_need=({"addons/base/more.yaml": ""}, "based shopping"),
    values=({"addons/values.yaml": "new"}, "shopping"),
    a_chart=({"charts/shop/templates/a.yaml": ""}, "shopping"),
    a_hook=({"addons/hooks.py": ("context", "it")}, "hooking"),
    what_a_hook_reads=({"addons/data.txt": "new"}, "hooking"),
    a_comment=({TOML: ("[urls]", "# Addresses\r\n[urls]")}, ""),
    a_need=({TOML: ("[needs.hooked]", "[needs.hooked]\ntime_limit = 5")}, "hooking"),
    a_charts_table=({TOML: ("[charts.shop]", '[charts.shop]\nimages = ["a"]')}, "shopping"),
    a_pattern=({TOML: ('"docs/*.md"', '"more", "docs/**/*.md"')}, "extra"),
    an_exclusion=({TOML: ("docs/draft.md", "docs/plain.md")}, "draft"),
    a_sequence=({TOML: ('"docs/first.md"', '"docs/plain.md"')}, "second"),
    an_address=({TOML: ('"served/"', '"docs/"')}, "mapped"),
    the_cluster=({TOML: ("[urls]", "[cluster]\nworkers = 1\n[urls]")}, " ".join(PAGES)),
    a_locked_image=({"kindlab.lock": (f'latest" = "{DIGEST}', f'latest" = "{OTHER}')}, "plain"),
    a_needs_image=({"kindlab.lock": (f'7" = "{DIGEST}', f'7" = "{OTHER}')}, "based shopping"),
    a_known_difference=({"kindlab-known.toml": KNOWN}, "plain"),
    kindlab_itself=({"src/kindlab/new.py": ""}, " ".join(PAGES)),
)
def test_a_course(repo, edit, touched):
    repo.commit(FILES)
    assert repo.touched_by(edit) == set(touched.split())


@pytest.mark.parametrize("before", [None, "not TOML"])
def test_a_course_with_no_earlier_file_to_compare_runs_whole(repo, before):
    repo.commit(FILES | {TOML: before})
    assert repo.touched_by({TOML: COURSE}) == set(PAGES)


def test_a_course_saved_on_windows_is_the_same(repo):
    repo.commit(FILES | {TOML: "\ufeff" + COURSE.replace("\n", "\r\n")})
    assert repo.touched_by({TOML: COURSE}) == set()


@cases(
    ("text", "used", "more"),
    a_folder=(page("kubectl apply -f app/"), "docs/app/a.yaml", {}),
    a_space=(page("kubectl apply -f 'my app.yaml'"), "docs/my app.yaml", {}),
    a_value=(page("kubectl create cm a --from-file=key=a.txt"), "docs/a.txt", {}),
    from_the_root=(page("kubectl apply -f app/a.yaml"), "app/a.yaml", {"app/other.yaml": ""}),
    after_cd=(page("cd ../app", "kubectl apply -f a.yaml"), "app/a.yaml", {"app/other.yaml": ""}),
    a_subshell=(page("mkdir x", "(cd x; true)", "cat a.yaml"), "docs/a.yaml", {}),
    a_pattern=(page("kubectl apply -f pod-*.yaml"), "docs/pod-a.yaml", {}),
    a_variable=(page("N=a", "kubectl apply -f $PWD/pod-$N.yaml"), "docs/pod-a.yaml", {}),
    a_loop=(page("for f in a.yaml; do kubectl apply -f $f; done"), "docs/a.yaml", {}),
    a_redirection=(page("kubectl apply -f - < 'a b.yaml'"), "docs/a b.yaml", {}),
    a_default=(page("kubectl apply -f ${F:-a.yaml}"), "docs/a.yaml", {}),
    a_body=(page("curl -d @a.json localhost"), "docs/a.json", {}),
    a_module=(page("python3 go.py"), "docs/tool.py", {"docs/go.py": "import tool"}),
    a_chart=(page("helm install web ./web"), "docs/web/templates/a.yaml", {}),
    a_script=(page("./go.sh"), "docs/a.yaml", {"docs/go.sh": "kubectl apply -f a.yaml"}),
    a_base=(
        page("kubectl apply -k ../app/live"),
        "app/base/a.yaml",
        {"app/live/kustomization.yaml": "resources:\n- ../base\n", "app/other.yaml": ""},
    ),
    a_written_kustomization=(
        page("cat > kustomization.yaml <<EOF", "resources: [a.yaml]", "EOF"),
        "docs/a.yaml",
        {},
    ),
    a_link=(page("cat a.yaml", before="Get [this](../app/a.yaml)."), "app/a.yaml", {}),
    a_symbolic_link=(page("cat a.yaml"), "app/b.yaml", {"docs/a.yaml": Path("../app/b.yaml")}),
    an_include=(page("true", before='{{% code_sample file="a.yaml" %}}'), "examples/a.yaml", {}),
    a_parameter=(page("echo {{< param version >}}"), "hugo.toml", {}),
    another_page=(page("cat other.md"), "docs/other.md", {}),
)
def test_a_page_rests_on_what_it_uses_and_on_nothing_else(repo, text, used, more):
    around = {"docs/other.yaml": "", "docs/other.md": "", "docs/picture.png": ""} | more
    repo.commit({TOML: 'pages = ["docs/page.md"]', "docs/page.md": text, **around, used: ""})
    unused = [name for name, held in around.items() if held == "" and name != used]

    assert repo.touched_by(dict.fromkeys(unused, "# new")) == set()
    assert repo.touched_by({used: "# new"}) == {"page"}
    assert repo.touched_by({used: None}) == {"page"}


def test_a_page_that_uses_its_whole_folder_is_not_touched_by_the_pages_in_it(repo):
    pages = {"all.md": page("kubectl apply -f ."), "one.md": page("true"), "README.md": ""}
    repo.commit({TOML: 'pages = ["*.md"]', **pages})
    assert repo.touched_by({"one.md": page("false"), "README.md": "new"}) == {"one"}
    assert repo.touched_by({TOML: 'pages = ["*.md"]  # all'}) == {"one"}
    assert repo.touched_by({"new.yaml": ""}) == {"one", "all"}


@pytest.mark.parametrize("command", ["ls", "kubectl apply -f $PWD", "for f in *; do cat $f; done"])
def test_other_ways_to_use_the_whole_folder(repo, command):
    repo.commit({TOML: 'pages = ["docs"]', "docs/all.md": page(command)})
    assert repo.touched_by({"elsewhere.yaml": ""}) == set()
    assert repo.touched_by({"docs/new.yaml": ""}) == {"all"}


def test_a_course_in_a_subfolder_may_map_an_address_to_a_file_above_it(repo, monkeypatch):
    course = 'pages = ["*.md"]\n[urls]\n"https://example.com/files/" = "../served/"'
    pages = {f"course/{name}.md": PAGES[name] for name in ("plain", "mapped")}
    repo.commit({f"course/{TOML}": course, "served/a.yaml": "", **pages})
    monkeypatch.chdir("course")
    assert repo.touched_by({"served/a.yaml": "new"}) == {"mapped"}


def test_a_page_that_loses_its_only_host_is_touched(repo):
    repo.commit(
        {TOML: 'pages = ["*.md"]\nhosts = ["example.com"]', "a.md": page("curl example.com")}
    )
    assert repo.touched_by({TOML: 'pages = ["*.md"]'}) == {"a"}


def test_a_page_of_which_git_knows_nothing_runs(repo):
    pages = dict.fromkeys(["made/new.md", "docs/old.md"], page("true"))
    repo.commit({TOML: 'pages = ["*/*.md"]', ".gitignore": "made/", **pages})
    assert repo.touched_by({}) == {"new"}


def test_pages_without_a_course(repo):
    repo.commit(dict.fromkeys(["docs/a.md", "docs/b.md"], page("true")))
    repo.write({"docs/a.md": page("false")})
    changed = repo.changed("docs")
    assert changed.touched == {"docs/a.md": "its own file has changed"}
    assert changed.left_out == ["docs/b.md"]


def test_a_recipe_touches_the_need_whose_image_it_makes(repo):
    pin = '[pins.images.tool]\nneed = "hooked"\nimage = "tool:1"\nrecipe = "tool"\n'
    recipes = {"images/recipes.toml": "[tool]\n[spare]\n", "images/tool/etc/motd": ""}
    repo.commit(FILES | recipes | {TOML: f'recipes = "images"\n{COURSE}{pin}'})
    assert repo.touched_by({"images/recipes.toml": ("[spare]", "[spare]\napplets = true")}) == set()
    assert repo.touched_by({"images/tool/etc/motd": "new"}) == {"hooking"}
    assert repo.touched_by({"images/nginx/etc/motd": "new"}) == set(PAGES)
