"""What a scene is built with, and a solution worked out with: the real tools, on their cluster."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.helm import Helm
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import Shell
from kindlab.drive.waits import Wait
from kindlab.host import progress
from kindlab.learn.connection import Connection
from kindlab.learn.work import Work
from kindlab.text.translation import tr


@dataclass
class Workshop(Work):
    """What a scene, a preparation or a solution gets: all of `Work`, and the tools."""

    connection: Connection | None
    manifests: Path
    """The lab's folder of manifests."""
    may_hand_over: bool = True  # not for a solution that is only shown

    @cached_property
    def api(self) -> Api:
        assert self.connection
        return self.connection.api.within(self.namespace)

    @cached_property
    def shell(self) -> Shell:
        """In a private copy of the lab's manifests. HOME stays, for credential helpers."""
        assert self.connection
        root = self.connection.scratch / self.task.id
        (root / "work").mkdir(parents=True, exist_ok=True)
        if self.manifests.is_dir():
            shutil.copytree(
                self.manifests, root / "work", copy_function=shutil.copyfile, dirs_exist_ok=True
            )
        self.supplier.helm.link_as(root / "bin" / "helm")
        self.supplier.kubectl.link_as(root / "bin" / "kubectl")
        return Shell.private(root, root / "bin", Evidence()).with_env(
            KUBECONFIG=self.connection.kubeconfig_for(self.namespace),
            HOME=os.environ.get("HOME", ""),
            KUBERC="off",
        )

    @property
    def helm(self) -> Helm:
        return Helm(self.shell)

    @property
    def kubectl(self) -> Kubectl:
        return Kubectl(self.shell, self.namespace)

    @property
    def wait(self) -> Wait:
        return Wait(self.api)

    @property
    def helm_major(self) -> int:
        return int(self.supplier.helm.version.partition(".")[0])

    def hand_over(self, source: str | Path, name: str = "") -> Path:
        """Copies a file or chart to the learner's folder, unless they have one of that name.

        A name is one of the private folder, or of the lab's manifests if there is no cluster.
        """
        if isinstance(source, str):
            source = (self.shell.folder if self.connection else self.manifests) / source
        name = name or source.name
        if self.may_hand_over and self.folder.copy_in(source, name):
            progress.say(tr("Wrote {file}", file=name))
        return self.folder.path / name
