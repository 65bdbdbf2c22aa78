"""The Helm that checks ask."""

from dataclasses import replace

import pytest

from kindlab.learn import Blocked
from kindlab.learn.offline_helm import OfflineHelm
from kindlab.resources import MANIFESTS
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

CHART = str(MANIFESTS / "helm-install" / "scratch")


@pytest.fixture
def helm(tmp_path):
    return OfflineHelm(Supplier(Settings.load()), tmp_path)


def test_it_has_none_of_the_users_settings(helm, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_NAMESPACE", "theirs")
    monkeypatch.setenv("HELM_PLUGINS", "theirs")

    settings = helm.run("env").stdout

    assert "theirs" not in settings
    assert f'HELM_PLUGINS="{tmp_path}' in settings


def test_an_answer_is_remembered_until_the_file_changes(helm):
    def rendered(values):
        return helm.ask("template", CHART, "-f", helm.saved("mine.yaml", values))

    assert rendered(b"a: 1") is rendered(b"a: 1")
    assert "a: 2" in rendered(b"a: 2").stdout


def test_a_refusal_is_the_error_alone_with_the_files_own_name(helm):
    said = helm.ask("template", CHART, "--debug", "-f", helm.saved("mine.yaml", b"a: ["))

    assert said.refusal.startswith("failed to parse mine.yaml: ")
    assert said.refusal.endswith("did not find expected node content")


def test_without_helm_in_the_cache_a_check_is_blocked(tmp_path):
    bare = replace(Settings.load(), cache=tmp_path, mirror=None, helm_bin=None, offline=True)

    with pytest.raises(Blocked, match="kindlab start"):
        OfflineHelm(Supplier(bare), tmp_path).ask("version")
