import base64
import json
import random
import textwrap
from pathlib import Path

import pytest
import yaml
from support.reports import cell, result, saved, step

from kindlab.report.redaction import redacted
from kindlab.text import redaction

SECRET = "s3cr3tValue9"
KEY = base64.b64encode(random.Random(1).randbytes(1200)).decode()
PEM = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n".format(
    "\n".join(textwrap.wrap(KEY, 64))
)
KEY_DATA = base64.b64encode(PEM.encode()).decode()
KUBECONFIG = {
    "apiVersion": "v1",
    "clusters": [{"cluster": {"server": "https://127.0.0.1:6443"}}],
    "users": [{"user": {"client-key-data": KEY_DATA}}],
}
A_SECRET = {"data": {"anything": SECRET}, "kind": "Secret"}
A_VARIABLE = {"env": [{"name": "DB_PASSWORD", "value": SECRET}]}


def pieces(key):
    return [key[start : start + 20] for start in range(0, len(key) - 20, 8)]


@pytest.mark.parametrize(
    "text",
    [
        f"Authorization: Bearer {SECRET}",
        f'curl -H "authorization: Basic {SECRET}" URL',
        f"sent bearer {SECRET} twice",
        f"https://me:{SECRET}@mirror.example/x",
        f"https://me:p@{SECRET}@mirror.example/x",
        f"kubectl --token={SECRET} get pods",
        f"helm repo add r URL --password '{SECRET}'",
        f"helm registry login host -u me -p {SECRET}",
        f"curl -u me:{SECRET} URL",
        f"export GITHUB_TOKEN={SECRET}",
        f"    token: {SECRET}\n",
        f'{{"password":"two {SECRET}","user":"me"}}',
        f'{{"auths": {{"host": {{"auth": "{SECRET}"}}}}}}',
        repr({"token": SECRET}),
        json.dumps(json.dumps({"token": SECRET})),
        f"eyJhbGciOiJSUzI1NiJ9.{'eyJzdWIi' * 30}.{SECRET}",
        yaml.safe_dump(A_SECRET),
        json.dumps(A_SECRET, indent=4),
        repr(A_SECRET),
        yaml.safe_dump(A_VARIABLE),
        json.dumps(A_VARIABLE),
        repr(A_VARIABLE),
        json.dumps({"last-applied": json.dumps(A_VARIABLE)}),
        f"Error: cannot patch {json.dumps(A_VARIABLE)}: refused",
        f"@@ -1 +1 @@\n - name: DB_PASSWORD\n+  value: {SECRET}\n",
        f"env:\n- value: {SECRET}\n  name: API_TOKEN\n",
        f"password: |\n  first\n  {SECRET}\nuser: me\n",
        f"password: two words {SECRET}\n",
        f"stringData: {{pw: {SECRET}}}",
        f"https://u:pa/{SECRET}@host",
        f"kubectl create secret generic s --from-literal=pw={SECRET}",
    ],
)
def test_a_credential_is_taken_out(text):
    safe = redacted(text)

    assert SECRET not in safe
    assert "[redacted]" in safe
    assert redacted(safe) == safe


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps, lambda c: repr(yaml.safe_dump(c))])
def test_a_kubeconfig_goes_whole(dump):
    safe = redacted(f"It printed: {dump(KUBECONFIG)}")

    assert safe.startswith("It printed: ")
    assert safe.endswith("[a kubeconfig, redacted]")
    assert "127.0.0.1" not in safe


@pytest.mark.parametrize(
    ("text", "key"), [(PEM, KEY), (repr(PEM), KEY), (yaml.safe_dump(KUBECONFIG), KEY_DATA)]
)
@pytest.mark.parametrize("length", [150, 333, 1000])
def test_a_key_is_known_when_the_middle_of_the_output_is_cut(text, key, length):
    safe = redacted(f"{text[:length]}\n[... 99 characters ...]\n{text[-length:]}")

    assert [piece for piece in pieces(key) if piece in safe] == []


@pytest.mark.parametrize(
    "text",
    [
        "automountServiceAccountToken: false",
        "Digest: sha256:" + "1f" * 32 + "\n",
        "oci://127.0.0.1:5000/charts/memo@sha256:" + "1f" * 32,
        "secretName: web-tls",
        'helm install m ./memo --set password="$PASSWORD"',
        "password: {{ .Values.password }}",
        "a bearer token is sent",
        "kind: Secret\n---\nkind: ConfigMap\ndata:\n  message: hello\n",
    ],
)
def test_harmless_text_is_kept(text):
    assert redacted(text) == text


def test_no_file_of_a_report_gets_a_credential(tmp_path):
    text = f"https://me:{SECRET}@mirror.example"
    failed = result(
        "a",
        "broken",
        **dict.fromkeys(["reason", "expected", "seen", "location", "rerun"], text),
        transcript=[step(text, text, text, stdin=text), {"note": text}],
        figures=[{"name": "login", "seen": {"password": SECRET}, "lesson": None}],
        diagnostics={"events": [text]},
    )
    change = {"what": "chart", "pinned": "1", "used": text, "why": text}

    written = list(saved(tmp_path, cell(failed, substitutions=[change])).iterdir())

    assert len(written) == 4
    for file in written:
        assert SECRET not in file.read_text(), file.name
        assert "mirror.example" in file.read_text(), file.name


def test_a_secret_is_found_before_the_cut_parts_it_from_its_name():
    text = f"- name: DB_PASSWORD\n  note: {'x ' * 9000}\n  value: {SECRET}\n"
    assert SECRET not in redaction.redacted(text, 1000)


def test_an_authors_own_words_are_never_rewritten():
    words = "A Secret's token: the kubelet mounts it."
    told = result("a", "erratum", statement=words, corrections=[words], section=words)
    assert redacted(told) == told


@pytest.mark.usefixtures("offline")
def test_no_file_of_a_run_gets_a_credential_not_even_pytests_own(course):
    course.write(r"""
        @claim("The values are empty")
        def test_leak(shell):
            printed = shell('printf "env:\n- name: DB_PASSWORD\n  value: $VALUE\n"').stdout
            print(printed)
            assert printed == ""
    """)
    junit = course.root / "report" / "pytest.xml"

    for start in (course.run, course.pytest):
        ran = start(f"--junitxml={junit}", env={"VALUE": SECRET})

        assert "DB_PASSWORD" in junit.read_text()
        for text in [ran.text, *(file.read_text() for file in junit.parent.iterdir())]:
            assert SECRET not in text


@pytest.mark.cluster
@pytest.mark.full
def test_an_experiment_that_prints_its_kubeconfig_leaks_none_of_it(course, kept_cluster):
    course.write("""
        @claim("The kubeconfig is empty", needs=["api"])
        def test_leak(kubectl):
            kubectl("config view --raw -o json")
            kubectl("create token default")
            printed = kubectl("config view --raw").stdout
            assert printed == ""
    """)

    user = yaml.safe_load(Path(kept_cluster["kubeconfig"]).read_text())["users"][0]["user"]

    ran = course.run("--cluster-name", kept_cluster["name"])

    assert course.verdicts() == {"leak": "broken"}
    for text in [ran.stdout, *(file.read_text() for file in (course.root / "report").iterdir())]:
        assert not any(piece in text for value in user.values() for piece in pieces(value))
        assert "eyJhbGci" not in text
        assert "client-key-data" not in text
