"""Finding a chart: Artifact Hub, HTTP repositories and their index, and choosing a version."""

from hashlib import sha256
from pathlib import Path

import yaml

from kindlab import Control, Erratum, claim

from .lesson import FINDING, INTERNALS, PINNING, PITFALLS, REPOSITORIES, TRAEFIK_REPOSITORY


@claim(
    "helm search hub finds Traefik Labs' chart, which Artifact Hub marks Official. The hub holds "
    "trust indicators and no archives, and the search fails when the hub is out of reach.",
    section=FINDING,
    needs=["internet", "host:hub.helm.sh", "host:artifacthub.io"],
)
def test_hub_search(helm, internet, evidence, closed_port):
    search = internet.fetch(helm, "search hub traefik --fail-on-no-result -o json")
    found = {chart.url: chart for chart in search.json()}
    page = "https://artifacthub.io/packages/helm/traefik/traefik"
    assert page in found
    assert found[page].repository.url.rstrip("/") == TRAEFIK_REPOSITORY

    record = internet.json("https://artifacthub.io/api/v1/packages/helm/traefik/traefik")
    # The hub shows the badge if either the package or its repository has it.
    assert True in (record.get("official"), record["repository"].get("official"))
    assert record["content_url"].startswith(f"{TRAEFIK_REPOSITORY}/")
    assert {"signed", "ts", "available_versions"} <= record.keys()
    assert "verified_publisher" in record["repository"]
    evidence.figure("signed", record["signed"])
    evidence.figure("verified publisher", record["repository"]["verified_publisher"])
    # Absent from each new release until the hub has scanned it.
    evidence.figure("security report", record.get("security_report_summary", "none yet"))

    offline = helm.fails(f"search hub traefik --endpoint http://127.0.0.1:{closed_port()}")
    assert "unable to perform search" in offline.stderr


@claim(
    "An HTTP repository is a static site: the archives, and an index.yaml that lists every version "
    "with its address and digest. The user chooses the name that it goes by.",
    section=REPOSITORIES,
)
def test_repo_is_static(helm, shell, chart_repository):
    chart_repository.publish("memo", "1.0.0", "1.1.0")

    assert shell("ls repository").stdout.split() == [
        "index.yaml",
        "memo-1.0.0.tgz",
        "memo-1.1.0.tgz",
    ]
    (index,) = shell("cat repository/index.yaml").documents()
    assert [entry.version for entry in index.entries.memo] == ["1.1.0", "1.0.0"]
    for entry in index.entries.memo:
        archive = chart_repository.archive("memo", entry.version)
        assert entry.urls == [f"{chart_repository.url}/{archive.name}"]
        assert entry.digest == sha256(archive.read_bytes()).hexdigest()
    helm("repo add any-name", chart_repository.url)
    assert helm("show chart any-name/memo").documents()[0].name == "memo"


@claim(
    "helm repo add writes to repositories.yaml in HELM_CONFIG_HOME; the index and archives go to "
    "HELM_CACHE_HOME. Search needs no network, and a removed repository can no longer be used, "
    "even if its server is still up.",
    section=INTERNALS,
)
def test_repo_index_is_local(helm, shell, chart_repository, is_cached):
    chart_repository.publish("memo")
    helm("repo add local", chart_repository.url)
    helm("repo update")
    helm("template m local/memo")

    config = yaml.safe_load(Path(shell.env["HELM_CONFIG_HOME"], "repositories.yaml").read_text())
    assert [(entry["name"], entry["url"]) for entry in config["repositories"]] == [
        ("local", chart_repository.url)
    ]
    assert is_cached(chart_repository.folder / "index.yaml")
    assert is_cached(chart_repository.archive("memo", "1.0.0"))

    helm("repo remove local")
    assert "repo local not found" in helm.fails("template m local/memo").stderr

    helm("repo add local", chart_repository.url)
    chart_repository.stop()
    assert [chart.name for chart in helm("search repo memo -o json").json()] == ["local/memo"]


@claim(
    "Recent versions show up only after helm repo update. A stale index, or a repository that was "
    "not added, gives the error 'failed to download', with a hint to run helm repo update.",
    section=PITFALLS,
    erratum=Erratum(
        "Helm no longer prints this message, so a reader will not recognize the case. It has one "
        "message for a repository that was not added, and another for a version that the local "
        "index lacks. The causes that the lesson gives are right.",
        severity="minor",
        wording='`repo traefik not found` : il manque le `helm repo add`. `chart "traefik" '
        "matching 41.6.1 not found in traefik index` : votre copie de l'index ignore cette "
        "version, lancez `helm repo update`.",
    ),
)
def test_stale_index(demo, as_written, helm, chart_repository):
    def known_versions():
        return [chart.version for chart in helm("search repo traefik --versions -o json").json()]

    helm("create traefik")
    chart_repository.publish("traefik", "1.0.0")
    demo.given("REPOSITORY", chart_repository.url, instead=TRAEFIK_REPOSITORY)
    not_added = demo.show("helm install traefik not-added/traefik", check=False).stderr
    demo('helm repo add traefik "$REPOSITORY"')
    chart_repository.publish("traefik", "99.0.0")
    stale = demo.show("helm install traefik traefik/traefik --version 99.0.0", check=False).stderr

    if not as_written("failed to download" in not_added and "failed to download" in stale):
        assert not_added == "Error: INSTALLATION FAILED: repo not-added not found\n"
        assert 'chart "traefik" matching 99.0.0 not found in traefik index' in stale
        assert "failed to download" not in stale

    assert known_versions() == ["1.0.0"]
    helm("repo update")
    assert known_versions() == ["99.0.0", "1.0.0"]
    assert helm("show chart traefik/traefik --version 99.0.0").documents()[0].version == "99.0.0"


@claim(
    "Without --version, install and upgrade take the newest stable chart of the moment. An exact "
    "version gives that one, and a range such as ^41.0.0 moves with new releases.",
    section=PINNING,
    needs=["api"],
    control=Control("only a pre-release is published later", fails_on="charts() == after"),
)
def test_version_selection(helm, chart_repository, control):
    options = {"latest": "", "exact": "--version 41.0.0", "range": "--version ^41.0.0"}

    def charts():
        return {release.name: release.chart for release in helm("list -o json").json()}

    chart_repository.publish("memo", "41.0.0", "41.1.0", "42.0.0-rc.1")
    helm("repo add local", chart_repository.url)
    for release, option in options.items():
        helm(f"install {release} local/memo {option}")
    assert charts() == {"latest": "memo-41.1.0", "exact": "memo-41.0.0", "range": "memo-41.1.0"}

    chart_repository.publish("memo", *(["42.0.0-rc.2"] if control else ["41.2.0", "42.0.0"]))
    helm("repo update")
    for release, option in options.items():
        helm(f"upgrade {release} local/memo {option}")
    after = {"latest": "memo-42.0.0", "exact": "memo-41.0.0", "range": "memo-41.2.0"}
    assert charts() == after


@claim(
    "Helm refuses a chart whose kubeVersion the cluster is too old for, and quotes the constraint.",
    section=PINNING,
)
def test_kube_version_gate(helm, shell):
    shell("echo \"kubeVersion: '>=1.25.0-0'\" >> memo/Chart.yaml")

    refusal = helm.fails("template m memo --kube-version 1.24.17").stderr

    assert "chart requires kubeVersion: >=1.25.0-0 which is incompatible" in refusal
    assert helm.template("m memo --kube-version 1.25.0")[0].kind == "ConfigMap"
