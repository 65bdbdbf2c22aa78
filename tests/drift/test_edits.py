"""The cases of edits.yaml on a real API server, under each way that Helm has of applying."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from kindlab.drive.api import ApiRefusal
from kindlab.drive.waits import Wait
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

pytestmark = [pytest.mark.cluster, pytest.mark.full]

HERE = Path(__file__).parent
CASES = yaml.safe_load((HERE / "edits.yaml").read_text())
POINTERS = {"C": "/spec/template/spec/containers/0", "P": "/spec/template/spec"}
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
PATHS = {"C": "spec.template.spec.containers[name=c]", "P": "spec.template.spec"}


def declared(name, case, group):
    if "object" in case:
        item = case["object"]
    elif "widget" in case:
        item = {"apiVersion": f"{group}/v1", "kind": "Widget", "spec": case["widget"]}
    else:
        container = {"name": "c", "image": "c", **case.get("container", {})}
        pod = {"containers": [container], **case.get("pod", {})}
        template = {"metadata": {"labels": {"app": name}}, "spec": pod}
        spec = {"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": template}
        item = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}
    return {**item, "metadata": {**item.get("metadata", {}), "name": name}}


def edit(item, case):
    group = item["apiVersion"].rpartition("/")[0]
    it = f"{item['kind']}.{group}".rstrip(".") + f"/{item['metadata']['name']}"
    if "command" in case:
        return f"IT={it}\n{case['command']}"
    patch = re.sub(r'"([CP])/', lambda short: f'"{POINTERS[short[1]]}/', json.dumps(case["patch"]))
    manager = case.get("by", "kubectl-patch")
    return f"kubectl patch {it} --field-manager={manager} --type=json -p {shlex.quote(patch)}"


def define_widgets(person):
    """In a release of its own, since Helm needs the kind before it can install one."""
    group = f"{person.namespace}.example.com"
    person.chart("kinds", (HERE / "widgets.yaml").read_text().replace("GROUP", group))
    person.types(f"helm install kinds ./kinds {person.client_side}")

    def is_published():
        try:
            return b"Widget" in person.api.request("GET", f"/openapi/v3/apis/{group}/v1")
        except ApiRefusal:
            return False

    Wait(person.api).until("the schema is published", is_published)
    return group


@pytest.fixture(scope="module", params=["default", "client-side"])
def said(request, new_person):
    """What drift says before any edit, and what it says after all of them."""
    person = new_person()
    group = define_widgets(person)
    items = {name: declared(name, case, group) for name, case in CASES.items()}
    person.chart("cases", *map(yaml.safe_dump, items.values()))
    flag = person.client_side if request.param == "client-side" else ""
    person.types(f"helm install cases ./cases {flag}")
    before = person.lines()
    person.types("\n".join(edit(items[name], case) for name, case in CASES.items()))
    return before, person.lines()


def test_untouched_release_has_nothing_to_show(said):
    assert said[0] == []


@pytest.mark.parametrize("name", CASES)
def test_edit_is_told(said, name):
    lines = [line.partition(": ") for line in said[1]]
    expected = [re.sub(r"^[CP]", lambda short: PATHS[short[0]], one) for one in CASES[name]["says"]]
    assert [text for label, _, text in lines if label.endswith(f" {name}")] == expected


def test_custom_resource_is_judged_by_what_is_left_of_its_definition(person):
    group = define_widgets(person)
    widget = declared("a", {"widget": {"tags": ["a"], "unknown": 1}}, group)
    person.chart("one", yaml.safe_dump(widget))
    person.types(f"""
        helm install one ./one {person.client_side} --disable-openapi-validation
        kubectl patch widget.{group} a --type=merge -p '{{"spec": {{"tags": ["a", "b"]}}}}'
    """)
    assert person.lines() == [
        'Widget a: spec.tags[1]: declared nothing, live "b" (by kubectl-patch)',
        "Widget a: spec.unknown: declared 1, live nothing; "
        "not drift: the server stored Helm's write that way",
    ]

    person.types("helm uninstall kinds --wait")
    Wait(person.api).until(
        "the kind is gone",
        person.lines,
        equals=["Widget a: missing, and so is the definition of its kind"],
    )


@pytest.mark.parametrize("is_client_side", [False, True])
def test_traefik_is_clean_untouched_and_after_an_upgrade(person, is_client_side):
    chart = Supplier(Settings.load()).chart("traefik").archive
    flags = f"{person.client_side * is_client_side} --set ingressClass.enabled=false"
    flags += " --set deployment.replicas=0"
    person.types(f"helm install edge {chart} --skip-crds {flags}")
    assert person.lines() == []

    person.types(f"helm upgrade edge {chart} {flags} --set resources.limits.cpu=1000m")
    (release,) = person.survey().releases
    assert (release.findings, release.revision, release.compared > 2) == ([], 2, True)


@pytest.mark.parametrize("is_client_side", [False, True])
def test_values_that_an_upgrade_emptied_are_no_drift(person, is_client_side):
    """A server-side apply drops a struct that it empties, and a patch drops a null."""
    preference = {"weight": 1, "preference": {}}
    full = {
        "pod": {"affinity": {"nodeAffinity": {PREFERRED: [preference]}}},
        "container": {"securityContext": {"capabilities": {"drop": ["ALL"]}}},
    }
    empty = {"pod": {"affinity": {"nodeAffinity": {}}}, "container": {"securityContext": {}}}
    for chart, case, password in (("full", full, "eA=="), ("empty", empty, None)):
        secret = {"object": {"apiVersion": "v1", "kind": "Secret", "data": {"a": password}}}
        person.chart(chart, *(json.dumps(declared("web", one, "")) for one in (case, secret)))
    flag = person.client_side * is_client_side

    person.types(f"helm install web ./full {flag}; helm upgrade web ./empty {flag}")

    assert (person.lines(), person.survey().releases[0].compared) == ([], 2)
