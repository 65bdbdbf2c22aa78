"""The real Helm, with private folders, in the experiment's namespace."""

from kindlab.drive.objects import Fields
from kindlab.drive.shell import Program
from kindlab.host.process import Argument


class Helm(Program):
    name = "helm"

    def template(self, words: str, *more: Argument) -> list[Fields]:
        """The objects that `helm template` prints."""
        return self(f"template {words}", *more).documents()

    def manifest(self, words: str) -> list[Fields]:
        """The objects that `helm get manifest` prints."""
        return self(f"get manifest {words}").documents()

    def status(self, words: str) -> str:
        return str(self(f"status {words} -o json").json().info.status)

    def history(self, words: str) -> list[tuple[int, str]]:
        """Each revision with its status, oldest first."""
        return [(row.revision, row.status) for row in self(f"history {words} -o json").json()]
