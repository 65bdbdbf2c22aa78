"""How --set and its kin split and type a value, and how a values file differs."""

from kindlab import claim

from .lesson import EXERCISES, INTERNALS, SET_TRAPS


@claim(
    "--set converts only true, false, null and 64-bit integers: 0123, 1.20, yes and 0x1F stay "
    "strings.",
    section=SET_TRAPS,
)
def test_set_typing(helm):
    printed = helm(
        "template s scratch --set a=0123 --set b=true --set c=null --set d=12345"
        " --set e=1.20 --set f=yes --set g=0x1F"
    ).stdout.splitlines()
    for line in ('a: "0123"', "b: true", "c: null", "d: 12345", 'e: "1.20"', 'f: "yes"'):
        assert line in printed
    assert 'g: "0x1F"' in printed

    (edges,) = helm.template(f"s scratch --set untrue=false,fits={2**63 - 1},overflows={2**63}")
    assert edges.untrue is False
    assert (edges.fits, edges.overflows) == (2**63 - 1, str(2**63))


@claim(
    "--set image.tag=12345 and --set nom=true pass an integer and a boolean, which a string field "
    "may refuse. The two remedies are --set-string, which forces a string, and --set-json.",
    section=SET_TRAPS,
)
def test_set_string_and_json(helm):
    refusal = helm.fails("template s strict --set image.tag=12345 --set nom=true").stderr
    assert "'/image/tag': got number, want string" in refusal
    assert "'/nom': got boolean, want string" in refusal

    (values,) = helm.template("""s strict --set-string image.tag=12345 --set-json 'nom="true"'""")
    assert values == {"image": {"tag": "12345"}, "nom": "true"}

    (values,) = helm.template("""s scratch --set-string port=8000 --set-json 'q={"a":[1,2]}'""")
    assert (values.port, values.q) == ("8000", {"a": [1, 2]})


@claim(
    "As a remedy for the type that --set guesses, --set-json leaves the choice of type to you.",
    section=SET_TRAPS,
    notes=[
        "A JSON number reaches the template as a float. A small one prints as an integer, but "
        "`--set-json image.tag=20240115` renders as `2.0240115e+07`. A JSON string stays as typed."
    ],
)
def test_set_json_numbers(helm):
    def rendered(value):
        (result,) = helm.template("s tagged --set-json", f"image.tag={value}")
        return result.tagType, result.image

    assert rendered('"20240115"') == ("string", "app:20240115")
    assert rendered('"true"') == ("string", "app:true")
    assert rendered("true") == ("bool", "app:true")
    assert rendered("3") == ("float64", "app:3")
    assert rendered("20240115") == ("float64", "app:2.0240115e+07")


@claim(
    "Exercise 2 asks how the tags 1.20, 2024 and 0123 differ when --set gives them to an image "
    "template. By the lesson's rules only 2024 becomes an integer, and --set-string prevents that.",
    section=EXERCISES,
    notes=[
        "That template prints all three tags as typed, so a learner who tries them sees no "
        "difference. Unquoted in a values file they would show one: `1.20` renders as `1.2`, and "
        "`0123` as `83`."
    ],
)
def test_numeric_image_tag(helm):
    def rendered(option, stdin=""):
        (result,) = helm(f"template s tagged {option}", stdin=stdin).documents()
        return result.tagType, result.image

    assert rendered("--set image.tag=1.20") == ("string", "app:1.20")
    assert rendered("--set image.tag=2024") == ("int64", "app:2024")
    assert rendered("--set image.tag=0123") == ("string", "app:0123")
    assert rendered("--set-string image.tag=2024") == ("string", "app:2024")

    assert rendered("-f -", "image: {tag: 1.20}") == ("float64", "app:1.2")
    assert rendered("-f -", "image: {tag: 0123}") == ("float64", "app:83")


@claim(
    "In a values file, 1.20 is a number unless it is quoted, and yes may be a boolean, depending "
    "on the parser.",
    section=INTERNALS,
)
def test_values_file_typing(helm, shell):
    shell.write("typed.yaml", 'bare: 1.20\nquoted: "1.20"\nanswer: yes\n')

    (values,) = helm.template("s scratch -f typed.yaml")

    assert (values.bare, values.quoted) == (1.2, "1.20")
    assert values.answer is True


@claim(
    "In --set a comma separates keys, so a value with one fails unless the comma is escaped or "
    "--set-literal is used.",
    section=SET_TRAPS,
)
def test_set_commas(helm):
    (values,) = helm.template("s scratch --set a=1,b=2")
    assert (values.a, values.b) == (1, 2)

    refusal = helm.fails("template s signalements --set databaseSecretName=a,b").stderr
    assert refusal == 'Error: failed parsing --set data: key "b" has no value\n'

    (values,) = helm.template(r"s scratch --set 'm=a\,b' --set-literal 'r=a,b=c'")
    assert (values.m, values.r) == ("a,b", "a,b=c")


@claim("In --set a dot nests keys, unless it is escaped.", section=SET_TRAPS)
def test_set_dots(helm):
    (values,) = helm.template(r"s scratch --set a.b=1 --set 'annotations.example\.com/nom=x'")

    assert values.a == {"b": 1}
    assert values.annotations == {"example.com/nom": "x"}


@claim(
    "--set makes a list from braces or from an index. An indexed list replaces the chart's, so "
    "env[0].value=debug leaves one item, without its name.",
    section=SET_TRAPS,
    notes=["If the list comes from a `-f` file, an index changes that item and keeps the rest."],
)
def test_set_lists(helm, shell):
    assert helm.template("s scratch --set 'liste={a,b}'")[0].liste == ["a", "b"]
    assert helm.template("s scratch --set 'liste[0]=x'")[0].liste == ["x"]
    assert helm.template("s scratch --set 'env[0].value=debug'")[0].env == [{"value": "debug"}]

    shell.write("env.yaml", {"env": [{"name": "LOG_LEVEL", "value": "debug"}, {"name": "TZ"}]})
    (values,) = helm.template("s scratch -f env.yaml --set 'env[0].value=trace'")
    assert values.env == [{"name": "LOG_LEVEL", "value": "trace"}, {"name": "TZ"}]
