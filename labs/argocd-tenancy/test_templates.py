"""The two template engines of an ApplicationSet."""

from kindlab import Control, Erratum, claim

from .lesson import MECHANISM
from .workloads import elements

ALPHA = [elements("tenant", "alpha")]
STRICT = ["missingkey=error"]


@claim(
    "The default engine, fasttemplate, only substitutes variables. Conditions and loops need "
    "goTemplate: true, which also changes references to the form with a dot.",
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
    "With missingkey=error in goTemplateOptions, a key that does not exist gives an error instead "
    "of silently becoming an empty string, which prevents an Application with an empty name.",
    section=MECHANISM,
    needs=["argocd"],
    erratum=Erratum(
        "The advice is right, but without the option a missing key becomes the text <no value>, "
        "not an empty string. That is invalid in a name, so no Application is made. In a field "
        "such as the destination's namespace, it is written without an error.",
        severity="minor",
        wording="存在しないキーは、既定では<no value>という文字列になり、そのままApplicationに"
        "入り込むことがあります。goTemplateOptionsにmissingkey=errorを書いておけば、"
        "生成の時点でエラーになります。",
    ),
    notes=[
        "In Argo CD 3.4 the option works only together with goTemplate: true. The default engine "
        "leaves an unknown {{key}} as it stands."
    ],
    control=Control("missingkey=error is left out", fails_on='strict.status == "True"'),
)
def test_missing_key(demo, as_written, guestbook, argocd, template, control):
    name = argocd.name("web")
    demo(f"""
        kubectl apply -f - <<EOF
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {{name: {name}, namespace: argocd}}
        spec:
          goTemplate: true
          generators: [list: {{elements: [tenant: alpha]}}]
          template:
            metadata: {{name: {name}}}
            spec:
              project: default
              source: {{repoURL: "$REPO", path: guestbook}}
              destination: {{name: in-cluster, namespace: "team-{{{{.absent}}}}"}}
        EOF
        kubectl wait -n argocd application/{name} --for=create --timeout=120s
    """)
    seen = demo.show(f"""
        kubectl get -n argocd application/{name} \\
          -o jsonpath='{{.spec.destination.namespace}}{{"\\n"}}'
    """)
    if not as_written(seen.stdout == "team-\n"):
        assert seen.stdout == "team-<no value>\n"
        named = argocd.application_set("named", ALPHA, template("{{.absent}}"), goTemplate=True)
        assert '<no value>" is invalid: metadata.name' in named.message

    def generate(name, text, **spec):
        return argocd.application_set(name, ALPHA, template(name, {"out": text}), **spec)

    strict = generate(
        "strict", "{{.absent}}", goTemplate=True, goTemplateOptions=[] if control else STRICT
    )
    generate("fast", "{{absent}}", goTemplateOptions=STRICT)

    assert strict.status == "True"
    assert 'map has no entry for key "absent"' in strict.message
    assert sorted(argocd.applications()) == ["fast", "web"]
    assert argocd.applications()["fast"].metadata.annotations["out"] == "{{absent}}"
    demo(f"kubectl delete -n argocd applicationset/{name}")
