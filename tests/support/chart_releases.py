"""A chart with several releases, in a repository on loopback."""

import secrets

from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier
from support.commands import run


def publish(server, course, colours):
    """Declares the chart `web`, whose ConfigMap has a colour for each release.

    A release with no colour is listed, and cannot be downloaded.
    """
    helm, folder = Supplier(Settings.load()).helm.path, course.root / "published"
    # The user's cache remembers charts by their address, so each run has a new one.
    own = secrets.token_hex(4)

    def helms(*words):
        ran = run([helm, *words], cwd=folder, env={"HOME": folder})
        assert ran.status == 0, ran.text

    course.add("published/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 0.0.0")
    for release, colour in colours.items():
        course.add(
            "published/web/templates/map.yaml",
            f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web}}\ndata: {{colour: {colour}}}",
        )
        helms("package", "web", f"--version={release}")
    helms("repo", "index", ".")
    for file in ["index.yaml", *(f"web-{it}.tgz" for it, colour in colours.items() if colour)]:
        server.serve(f"/{own}/{file}", folder / file)
    return f'[charts.web]\nrepository = "{server.url}/{own}"\nversion = "{min(colours)}"\n'
