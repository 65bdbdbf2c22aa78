"""Lets workers run what is ready while the controller still prepares the rest.

Preparing stays in the main thread, which alone gets signals. xdist's loop moves to another.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

from kindlab.plugin.worker_channel import WorkerChannel


class EarlyStart:
    def __init__(
        self, channel: WorkerChannel, prepare: Callable[[Callable[[], bool]], None]
    ) -> None:
        """`prepare` gets a way to ask whether the workers have ended, as they may under -x."""
        self._channel = channel
        self._prepare = prepare
        self._collected = threading.Event()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> object:
        distributor = session.config.pluginmanager.get_plugin("dsession")
        assert distributor
        with ThreadPoolExecutor(1) as thread:
            loop = thread.submit(distributor.pytest_runtestloop)
            try:
                loop.add_done_callback(lambda _: self._collected.set())
                self._collected.wait()
                self._prepare(loop.done)
                return loop.result()
            except BaseException:
                if not loop.done():
                    self._channel.call_off()
                raise

    @pytest.hookimpl(optionalhook=True, trylast=True)  # after the controller has the selection
    def pytest_xdist_node_collection_finished(self) -> None:
        self._collected.set()

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self) -> None:
        # xdist would take the worker's end for a crash, and start another.
        if self._channel.has_called_off:
            raise KeyboardInterrupt
