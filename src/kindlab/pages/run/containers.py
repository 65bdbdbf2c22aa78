"""Has the next page's container ready by the time that page gets its turn.

Starting and sealing one takes a second, and the page before spends most of its time waiting. A
container still serves only one sitting, and is given nothing until then.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure
from kindlab.host.dialogue import Dialogue
from kindlab.pages.run.container import Container, Host


class Containers:
    def __init__(self) -> None:
        self.expects_another_page = False
        self._unused: Container | None = None

    def start_one(self, host: Host, api: Api) -> Container:
        """Unless one that suits this host is waiting. It does not wait for it to come up."""
        if not (self._unused and self._unused.suits(host)):
            self.close()
            self._unused = Container(host, api)
        return self._unused

    @contextmanager
    def sealed(self, host: Host, api: Api) -> Iterator[Dialogue]:
        container, self._unused = self.start_one(host, api), None
        with closing(container):
            dialogue = container.sealed()
            successor = self.start_one(host, api) if self.expects_another_page else None
            yield dialogue
            try:
                if successor:
                    successor.begin_sealing()
            except EnvironmentFailure:  # which is no fault of this page's; the next starts another
                self.close()

    def close(self) -> None:
        unused, self._unused = self._unused, None
        if unused:
            unused.close()
