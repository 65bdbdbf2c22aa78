import pytest
from support.commands import kindlab

from kindlab.cluster import user_kubeconfig
from kindlab.cluster.lifecycle import Cluster
from kindlab.cluster.prepared import Prepared
from kindlab.errors import UsageError

_KINDS_OWN = "clusters:\n- name: kind-demo\nusers:\n- name: kind-demo\n"


@pytest.fixture
def prepared(tmp_path):
    (tmp_path / "tools").mkdir()
    cluster = Cluster("demo", tmp_path)
    cluster.kubeconfig.write_text(_KINDS_OWN)
    return Prepared(tmp_path / "tools", cluster=cluster)


def test_up_refuses_a_users_kubeconfig_though_it_names_only_that_cluster(fake, tmp_path):
    (tmp_path / "config").write_text(_KINDS_OWN)

    ran = kindlab("up", "--cluster-name=demo", "--kubeconfig=~/config", env={"HOME": tmp_path})

    assert ran.status == 2
    assert "will not overwrite" in ran.text
    assert (tmp_path / "config").read_text() == _KINDS_OWN
    assert not fake.cache.exists()


def test_kindlabs_own_file_is_replaced_only_until_somebody_edits_it(prepared, tmp_path):
    file = tmp_path / "config"
    file.touch()
    user_kubeconfig.provide(prepared, file)
    prepared.cluster.kubeconfig.write_text("new: keys\n")
    user_kubeconfig.provide(prepared, file)
    assert file.read_text().endswith("\nnew: keys\n")

    file.write_text(file.read_text() + "mine: too\n")

    with pytest.raises(UsageError, match="will not overwrite"):
        user_kubeconfig.provide(prepared, file)


@pytest.mark.parametrize("name", ["tools", "binary", "binary/config", "dangling"])
def test_a_path_that_cannot_take_a_kubeconfig_is_refused(prepared, tmp_path, name):
    (tmp_path / "binary").write_bytes(b"\xff\xfe")
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")

    with pytest.raises(UsageError, match=name):
        user_kubeconfig.check_free(tmp_path / name, "demo")
