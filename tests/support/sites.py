"""Stand-ins, in their published shapes, for the sites that the online claims visit."""

import io
import json
import os
import re
import subprocess
import tarfile

import yaml

from support.commands import stand_in
from support.publishing import OCI, Piece, sha256, tar
from support.servers import Reply

HTTP_REPOSITORY = "https://traefik.github.io/charts"
OCI_REPOSITORY = "ghcr.io/v2/traefik/helm/traefik"
HUB_SEARCH = "artifacthub.io/api/chartsvc/v1/charts/search"
HUB_PACKAGE = "artifacthub.io/api/v1/packages/helm/traefik/traefik"
PLUGIN_REPOSITORY = "github.com/databus23/helm-diff"
PLUGIN_PROGRAM = "release-assets.githubusercontent.com/helm-diff.tgz"

_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: traefik
  labels: {helm.sh/chart: "traefik-{{ .Chart.Version }}"}
spec:
  template:
    spec:
      containers:
        - image: docker.io/traefik:{{ .Values.image.tag | default .Chart.AppVersion }}
"""
_SMALLEST_CHART = {
    "traefik/Chart.yaml": b"apiVersion: v2\nname: traefik\n",
    "traefik/values.yaml": b"image: {tag: null}\n",
    "traefik/templates/deployment.yaml": _DEPLOYMENT.encode(),
}
_PLUGIN = """\
name: diff
version: 3.15.11
usage: A stand-in
platformCommand: [{command: "${HELM_PLUGIN_DIR}/bin/diff"}]
platformHooks: {install: [{command: "${HELM_PLUGIN_DIR}/install"}]}
"""
_INSTALL = f"""
    set -e; cd "$HELM_PLUGIN_DIR"
    curl -sSfL -o program.tgz https://{PLUGIN_REPOSITORY}/releases/download/v3.15.11/helm-diff.tgz
    tar xzf program.tgz; chmod +x bin/diff
"""
_DIFF = """\
#!/bin/sh
release=$2 chart=$3; shift 4
"$HELM_BIN" get manifest "$release" >"$HELM_PLUGIN_DIR/before"
"$HELM_BIN" template "$release" "$chart" "$@" | diff -u "$HELM_PLUGIN_DIR/before" - | sed 's/^./& /'
"""


def chart(version="41.6.1", like=None, lines=1696):
    """An archive with the figures of Traefik's 41.6.1, and the templates of `like` or very few."""
    files = dict(_SMALLEST_CHART)
    if like:
        with tarfile.open(like) as archive:
            files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    figures = {"version": version, "appVersion": "v3.7.13", "kubeVersion": ">=1.25.0-0"}
    files["traefik/Chart.yaml"] = yaml.dump(
        yaml.safe_load(files["traefik/Chart.yaml"]) | figures
    ).encode()
    files["traefik/values.yaml"] += b"#\n" * (lines - files["traefik/values.yaml"].count(b"\n"))
    files["traefik/README.md"] = f"{HTTP_REPOSITORY}\noci://ghcr.io/traefik/helm/traefik\n".encode()
    return tar(files, "w:gz")


def publish_charts(internet, archives):
    """In the HTTP repository and in the registry, by version."""
    entries = []
    for version, archive in archives.items():
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            metadata = yaml.safe_load(files.extractfile("traefik/Chart.yaml"))
        url = internet.at("traefik.github.io").serve(
            f"/charts/traefik/traefik-{version}.tgz", archive
        )
        entries.append(metadata | {"digest": sha256(archive), "urls": [url]})
        push_chart(internet, metadata, archive)
    index = {"apiVersion": "v1", "entries": {"traefik": entries}}
    internet.routes["traefik.github.io/charts/index.yaml"] = yaml.dump(index).encode()
    internet.routes[f"{OCI_REPOSITORY}/tags/list"] = _json({"tags": list(archives)})


def push_chart(internet, metadata, archive):
    config = Piece("application/vnd.cncf.helm.config.v1+json", json.dumps(metadata).encode())
    layer = Piece("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
    document = {"schemaVersion": 2, "config": config.descriptor, "layers": [layer.descriptor]}
    manifest = Piece(f"{OCI}.manifest.v1+json", json.dumps(document).encode())
    places = [(piece, piece.digest) for piece in (config, layer, manifest)]
    for piece, name in [*places, (manifest, metadata["version"])]:
        headers = {"Content-Type": piece.media_type, "Docker-Content-Digest": piece.digest}
        internet.routes[f"{OCI_REPOSITORY}/{piece.kind}/{name}"] = Reply(
            piece.content, 200, headers
        )


def publish_hub(internet, **changes):
    """As just after a release, when the hub has not scanned it and so leaves out its report."""
    found = {
        "id": "traefik/traefik",
        "artifactHub": {"packageUrl": "https://artifacthub.io/packages/helm/traefik/traefik"},
        "attributes": {"repo": {"name": "traefik", "url": HTTP_REPOSITORY}},
        "relationships": {"latestChartVersion": {"data": {"version": "41.6.1"}}},
    }
    record = {
        "signed": True,
        "ts": 1790000000,
        "available_versions": [{"version": "41.6.1"}],
        "content_url": f"{HTTP_REPOSITORY}/traefik/traefik-41.6.1.tgz",
        "repository": {"url": HTTP_REPOSITORY, "official": True, "verified_publisher": True},
    }
    internet.routes["hub.helm.sh/*"] = lambda request: _moved(
        f"artifacthub.io{request.path}?{request.query}"
    )
    internet.routes[HUB_SEARCH] = _json({"data": [found]})
    internet.routes[HUB_PACKAGE] = _json(record | changes)


def publish_plugin(internet, folder, tag="v3.15.11"):
    """A Git repository, whose install hook downloads the program from a release."""
    stand_in(folder, "install", _INSTALL)
    (folder / "plugin.yaml").write_text(_PLUGIN)
    env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(folder), "GIT_HTTP_EXPORT_ALL": "1"}
    for words in ("init -b master", "add .", "commit -m Start", f"tag {tag}"):
        git = ["git", "-c", "user.name=kindlab", "-c", "user.email=kindlab@example.org"]
        subprocess.run([*git, *words.split()], cwd=folder, env=env, check=True, capture_output=True)

    def backend(request):
        cgi = {
            "REQUEST_METHOD": request.method,
            "PATH_INFO": "/.git" + request.path.partition("helm-diff")[2],
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        answer = subprocess.check_output(["git", "http-backend"], env=env | cgi, input=request.body)
        head, _, body = answer.partition(b"\r\n\r\n")
        return Reply(body, headers=dict(re.findall(r"(Content-Type): (\S+)", head.decode())))

    for path in ("info/refs", "git-upload-pack"):
        internet.routes[f"{PLUGIN_REPOSITORY}/{path}"] = backend
    internet.routes[f"{PLUGIN_REPOSITORY}/releases/*"] = _moved(PLUGIN_PROGRAM)
    internet.routes[PLUGIN_PROGRAM] = tar({"bin/diff": _DIFF.encode()}, "w:gz")


def _json(document):
    return Reply(json.dumps(document).encode(), headers={"Content-Type": "application/json"})


def _moved(address):
    return Reply(status=302, headers={"Location": f"https://{address}"})
