def pytest_ignore_collect(config):
    """Keeps the labs, which start a cluster, out of runs that have not loaded kindlab's plugin."""
    return None if config.pluginmanager.has_plugin("kindlab.plugin") else True
