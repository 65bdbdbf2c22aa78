"""Loads kindlab's plugin for a run, in the controller and in each worker.

Left to itself, pytest would rewrite the asserts in each of the plugin's modules, and look for each
name among all the installed packages. That takes longer than a short claim runs.
"""

from importlib import import_module

import pytest

from kindlab import plugin

_MODULES = [*map(import_module, plugin.pytest_plugins), plugin]


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    for module in _MODULES:
        pluginmanager.register(module, module.__name__)
    if not pluginmanager.has_plugin("pytest_kind.plugin"):  # too slow to import for these alone
        parser.addoption("--cluster-name")
        parser.addoption("--keep-cluster", action="store_true")
