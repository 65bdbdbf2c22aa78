import base64
import gzip
import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from support.commands import kindlab, run

from kindlab.cluster import namespaces
from kindlab.drift import survey
from kindlab.drive.api import Api


@dataclass
class Person:
    """Somebody with a namespace, a folder, Helm and kubectl."""

    api: Api
    folder: Path
    cluster: dict

    # Helm 3 has no such flag, and always applies client-side.
    client_side = "$(helm install --help | grep -q -e --server-side && echo --server-side=false)"

    @property
    def namespace(self):
        return self.api.namespace

    def types(self, script):
        env = {
            "KUBECONFIG": f"{self.folder}/context{os.pathsep}{self.cluster['kubeconfig']}",
            "PATH": f"{self.cluster['tools']}{os.pathsep}{os.environ['PATH']}",
            "HOME": self.folder,
            "NAMESPACE": self.namespace,
            "HELM_DRIVER": None,
        }
        ran = run(["bash", "-ec", script], cwd=self.folder, env=env)
        assert ran.status == 0, ran.text
        return ran.stdout

    def chart(self, name, *templates):
        (self.folder / name / "templates").mkdir(parents=True)
        chart = {"apiVersion": "v2", "name": name, "version": "0.1.0"}
        (self.folder / name / "Chart.yaml").write_text(json.dumps(chart))
        for number, text in enumerate(templates):
            (self.folder / name / f"templates/{number}.yaml").write_text(text)

    def record(self, name, manifest, status="deployed", version=1):
        """Stores a revision as Helm does, for states that Helm itself reaches only slowly."""
        release = {"name": name, "namespace": self.namespace, "manifest": manifest}
        labels = {"owner": "helm", "name": name, "status": status, "version": str(version)}
        data = {"release": base64.b64encode(gzip.compress(json.dumps(release).encode())).decode()}
        metadata = {"name": f"sh.helm.release.v1.{name}.v{version}", "labels": labels}
        secret = {"metadata": metadata, "type": "helm.sh/release.v1", "stringData": data}
        self.api.create("secrets", secret)

    def drift(self, *args, kubeconfig=None, driver=None):
        options = "--kubeconfig", kubeconfig or self.cluster["kubeconfig"], "-n", self.namespace
        return kindlab("drift", *options, *args, env={"HELM_DRIVER": driver})

    def survey(self, *rules):
        return survey(self.api.read_only(), rules)

    def lines(self, *rules):
        findings = [each for one in self.survey(*rules).releases for each in one.findings]
        return [line for finding in findings for line in finding.lines(self.namespace)]


@pytest.fixture(scope="module")
def new_person(kept_cluster, tmp_path_factory):
    base, kubeconfig = f"d{secrets.token_hex(3)}", Path(kept_cluster["kubeconfig"])
    api = Api(kubeconfig, tmp_path_factory.mktemp("keys"))

    def make():
        namespace, folder = f"{base}-{secrets.token_hex(2)}", tmp_path_factory.mktemp("person")
        api.create("namespaces", {"metadata": {"name": namespace}})
        theirs = yaml.safe_load(kubeconfig.read_text())["contexts"][0]["context"]
        context = {"name": "own", "context": {**theirs, "namespace": namespace}}
        (folder / "context").write_text(
            json.dumps({"current-context": "own", "contexts": [context]})
        )
        person = Person(api.within(namespace), folder, kept_cluster)
        person.chart("odd", Path(__file__).with_name("respelled.yaml").read_text())
        return person

    yield make
    namespaces.sweep(api, base)


@pytest.fixture
def person(new_person):
    """They have the chart ./odd."""
    return new_person()
