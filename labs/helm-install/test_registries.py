"""Charts in an OCI registry."""

from kindlab import Control, claim

from .lesson import REPOSITORIES, SECURITY, TRAEFIK_REGISTRY, TRAEFIK_REPOSITORY


@claim(
    "Traefik's README gives an HTTP repository and an OCI registry. Both publish the same "
    "versions, and the registry takes no repo add or repo update.",
    section=REPOSITORIES,
    needs=["internet", "chart:traefik", "host:traefik.github.io", "host:ghcr.io", "program:diff"],
)
def test_http_and_oci_agree(helm, shell, internet, traefik_chart):
    http, oci = TRAEFIK_REPOSITORY, TRAEFIK_REGISTRY

    unpacked = f"--version {traefik_chart.version} --untar --untardir"
    internet.fetch(helm, f"pull {oci} {unpacked} oci")
    internet.fetch(helm, f"repo add traefik {http}")
    internet.fetch(helm, f"pull traefik/traefik {unpacked} http")

    readme = (shell.folder / "http/traefik/README.md").read_text()
    assert http in readme
    assert oci in readme
    # Unpacked, since an archive made twice from the same files may differ in its dates.
    assert shell("diff -r http/traefik oci/traefik 2>&1", check=False).stdout == ""
    newest = helm("search repo traefik/traefik --versions -o json").json()
    for version in [chart.version for chart in newest if chart.name == "traefik/traefik"][:5]:
        published = internet.fetch(helm, f"show chart {oci} --version {version}")
        assert f"\nversion: {version}\n" in published.stdout


@claim(
    "A chart in a registry is named by its address: there is no repository to add, and no index to "
    "update.",
    section=REPOSITORIES,
    needs=["registry"],
    control=Control("the chart comes from an HTTP repository", fails_on='newest() == "2.0.0"'),
)
def test_oci_needs_no_index(helm, shell, registry, chart_repository, control):
    def publish(version):
        helm(f"package memo --version {version}")
        (chart_repository.publish if control else registry.push)(f"memo-{version}.tgz")

    def newest():
        chart = "local/memo" if control else f"{registry.url}/memo --plain-http"
        helm(f"upgrade --install m {chart}")
        return helm("get metadata m -o json").json().version

    publish("1.0.0")
    if control:
        helm("repo add local", chart_repository.url)
    assert newest() == "1.0.0"

    publish("2.0.0")
    assert newest() == "2.0.0"
    assert shell('test -e "$HELM_CONFIG_HOME/repositories.yaml"', check=False).status == 1


@claim(
    "A version is only a tag. With Helm 4, installing oci://...@sha256:... guarantees the content.",
    section=SECURITY,
    needs=["registry"],
    applies_to={"helm": ">=4"},
    control=Control(
        "the digest is taken after the tag has moved",
        fails_on='kubectl.get("configmap by-digest").data.message == "hello"',
    ),
)
def test_oci_digest_pin(helm, kubectl, shell, registry, control):
    helm("package memo")
    reviewed = registry.push("memo-1.0.0.tgz")
    shell.write("memo/values.yaml", {"message": "swapped"})
    helm("package memo")
    swapped = registry.push("memo-1.0.0.tgz")

    helm(f"install by-tag {registry.url}/memo --version 1.0.0 --plain-http")
    helm(f"install by-digest {registry.url}/memo@{swapped if control else reviewed} --plain-http")

    assert kubectl.get("configmap by-tag").data.message == "swapped"
    assert kubectl.get("configmap by-digest").data.message == "hello"
