pytest_plugins = ["kindlab.plugin"]
