"""A chart repository on loopback: a folder that Helm fills and indexes, served as static files."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from kindlab.drive.helm import Helm

_FOLDER = "repository"


class _Silent(SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


class ChartRepository:
    """Serves from its creation until `stop`."""

    def __init__(self, helm: Helm) -> None:
        self._helm = helm
        self.folder = helm.shell.folder / _FOLDER
        self.folder.mkdir()
        self._server = ThreadingHTTPServer(
            ("127.0.0.1", 0), partial(_Silent, directory=str(self.folder))
        )
        port = self._server.server_port
        self.url = f"http://127.0.0.1:{port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        helm.shell.evidence.equivalent(
            f"mkdir {_FOLDER}; python3 -m http.server -b 127.0.0.1 -d {_FOLDER} {port} & server=$!"
        )

    def publish(self, chart: str, *versions: str) -> None:
        """Adds an archive, or a chart folder under each version, and rewrites the index."""
        source = self._helm.shell.folder / chart
        if source.is_file():
            shutil.copy(source, self.folder)
            self._helm.shell.evidence.equivalent(f"cp {chart} {_FOLDER}/")
        else:
            for option in [["--version", version] for version in versions] or [[]]:
                self._helm("package", chart, *option, "--destination", _FOLDER)
        self._helm(f"repo index {_FOLDER} --url {self.url}")

    def archive(self, name: str, version: str) -> Path:
        return self.folder / f"{name}-{version}.tgz"

    def stop(self) -> None:
        if self._server.fileno() != -1:
            self._server.shutdown()
            self._server.server_close()
            self._helm.shell.evidence.equivalent("kill $server")
