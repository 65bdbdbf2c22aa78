"""An assembled node is privileged, and shares its kernel with the machine."""

import pytest

from kindlab.host import engine
from kindlab.settings import Settings

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("setting", ["kernel/panic", "kernel/panic_on_oops", "vm/panic_on_oom"])
def test_kubelet_sets_only_a_copy_of_what_would_reboot_the_machine(kept_cluster, setting):
    if kept_cluster["environment"]["sources"] != "packages":
        pytest.skip("only --sources packages assembles the node")
    used = engine.find_or_install(Settings.load())
    node = f"{kept_cluster['name']}-control-plane"

    file_system = used("exec", node, "stat", "-f", "-c", "%T", f"/proc/sys/{setting}").stdout

    assert file_system.strip() == "tmpfs"
