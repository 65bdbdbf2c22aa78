"""The two template engines of an ApplicationSet."""

from kindlab import Control, Erratum, claim

from .lesson import MECHANISM
from .workloads import elements

ALPHA = [elements("tenant", "alpha")]
STRICT = ["missingkey=error"]


@claim(
    "The default engine only substitutes. With goTemplate: true a template has conditions and "
    "loops, and its references need a leading dot.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the second set uses the default engine", fails_on='annotated("out") =='),
)
def test_template_engines(argocd, template, annotated, control):
    logic = '{{if eq .tenant "alpha"}}yes{{end}} {{range until 3}}{{.}}{{end}}'

    argocd.application_set("fast", ALPHA, template("fast", {"out": "{{tenant}} " + logic}))
    argocd.application_set(
        "go", ALPHA, template("go", {"out": "{{.tenant}} " + logic}), goTemplate=not control
    )

    assert annotated("out") == {"fast": f"alpha {logic}", "go": "alpha yes 012"}

    error = argocd.application_set("undotted", ALPHA, template("{{tenant}}"), goTemplate=True)
    assert 'function "tenant" not defined' in error.message
    assert sorted(argocd.applications()) == ["fast", "go"]


@claim(
    "A key that does not exist silently becomes an empty string, which can make an Application "
    "with no name. goTemplateOptions: [missingkey=error] turns that into an error.",
    section=MECHANISM,
    needs=["argocd"],
    erratum=Erratum(
        "A missing key does not become empty. The default engine leaves {{key}} as it stands, and "
        "a Go template prints <no value>. In a name either is invalid, so no Application is made. "
        "missingkey=error does give an error, but only together with goTemplate: true."
    ),
    control=Control("missingkey=error is left out", fails_on='strict.status == "True"'),
)
def test_missing_key(argocd, template, annotated, control):
    def generate(name, text, **spec):
        return argocd.application_set(name, ALPHA, template(name, {"out": text}), **spec)

    generate("fast", "{{absent}}")
    generate("fast-strict", "{{absent}}", goTemplateOptions=STRICT)
    generate("go", "{{.absent}}", goTemplate=True)
    strict = generate(
        "strict", "{{.absent}}", goTemplate=True, goTemplateOptions=[] if control else STRICT
    )
    named = argocd.application_set("named", ALPHA, template("{{.absent}}"), goTemplate=True)

    assert strict.status == "True"
    assert 'map has no entry for key "absent"' in strict.message
    assert '<no value>" is invalid: metadata.name' in named.message
    assert annotated("out") == {
        "fast": "{{absent}}",
        "fast-strict": "{{absent}}",
        "go": "<no value>",
    }
