"""Whatever Helm installs is read as Helm read it."""

import base64
import json

import pytest

from kindlab.drift import declared_objects
from kindlab.drift.manifest import UnreadableRecord
from kindlab.drive.objects import from_json
from kindlab.drive.releases import decoded
from kindlab.errors import EnvironmentFailure

HEAD = "apiVersion: v1\nkind: ConfigMap\n"
# Each declares a ConfigMap of that name, whose `a` is "1".
FORMS = {
    "comments": "# alone\n---\n---\n\n--- # said\n" + HEAD + "metadata: {name: comments}\ndata:\n"
    "  a: '1' # one\n---\nnull\n",
    "crlf": (HEAD + "metadata: {name: crlf}\ndata: {a: '1'}\n---\n").replace("\n", "\r\n"),
    "json": json.dumps(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}, "data": {"a": "1"}},
        indent="\t",
    ),
    "anchors": HEAD + "metadata: {name: anchors, labels: &x {a: '0'}, annotations: &x {a: '1'}}\n"
    "data: {<<: *x, b: '2'}",
    "repeated": HEAD + "metadata: {name: repeated}\ndata: {a: '0', a: '1', 2: =, y: 12:30}",
    "tagged": HEAD + "metadata: {name: tagged}\ndata: {a: !!binary MQ==, b: !!str 2}",
    "ended": HEAD + "metadata: {name: ended}\ndata: {a: '1'}\n...\n",
    "block": HEAD + "metadata: {name: block}\ndata:\n  a: '1'\n  b: |\n    ---\n    x\n",
    "typed-list": "apiVersion: v1\nkind: ConfigMapList\n"
    "items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: typed-list}, data: {a: '1'}}]",
    "plain-list": "apiVersion: v1\nkind: List\nitems: []\n---\napiVersion: v1\nkind: List\n"
    "items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: plain-list}, data: {a: '1'}}]",
    "elsewhere": HEAD + "metadata: {name: elsewhere, namespace: OTHER}\ndata: {a: '1'}",
}


def read(manifest):
    return declared_objects(from_json(json.dumps({"name": "a", "manifest": manifest})))


@pytest.mark.parametrize("name", FORMS)
def test_form_is_read(name):
    assert [(item.metadata.name, item.data.a) for item in read(FORMS[name])] == [(name, "1")]


def test_json_objects_in_a_row_and_items_without_a_kind_are_read():
    bare = '{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}]}'
    assert [item.kind for item in read(FORMS["json"] + bare)] == ["ConfigMap", "Secret"]


@pytest.mark.parametrize(
    "manifest", ["a: [hunter2", "a: *hunter2", "hunter2", "items: [hunter2]", 1]
)
def test_damaged_manifest_is_refused_and_not_quoted(manifest):
    with pytest.raises(UnreadableRecord) as refused:
        read(manifest)
    assert "hunter2" not in str(refused.value)


def test_record_need_not_be_compressed_but_must_be_a_release():
    def holder(content):
        data = {"release": base64.b64encode(content).decode()}
        return from_json(json.dumps({"metadata": {"namespace": "a", "name": "b"}, "data": data}))

    assert decoded(holder(b'{"version": 2}'), "configmaps").version == 2
    for damaged in (b"[]", b"", b"\x1f\x8b\x08" + b"\x00" * 7 + b"\xff" * 9):
        with pytest.raises(EnvironmentFailure, match="The ConfigMap a/b holds no Helm release"):
            decoded(holder(damaged), "configmaps")


@pytest.mark.cluster
@pytest.mark.full
def test_each_form_that_helm_installed_is_clean_until_it_is_edited(person, new_person):
    other = new_person()
    person.chart("forms", *(text.replace("OTHER", other.namespace) for text in FORMS.values()))
    person.types("helm install forms ./forms")
    assert person.lines() == []

    for name in FORMS:
        api = other.api if name == "elsewhere" else person.api
        api.merge("configmaps", name, {"data": {"a": "2"}})

    (release,) = person.survey().releases
    assert sorted(one.name for one in release.findings if one.is_drift) == sorted(FORMS)
