import shutil

import pytest
from support.commands import kindlab

from kindlab.cluster import cleaning, inventory, reuse
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

_NODE_IMAGE = "localhost/kindlab/node:abc"


@pytest.fixture
def supplier(fake):
    return Supplier(Settings.load())


def test_clean_removes_the_abandoned_and_with_all_the_kept_but_never_the_foreign(fake, supplier):
    fake.set(images=[_NODE_IMAGE, "kindest/node:v1.34.3"])
    fake.add_cluster("abandoned")
    fake.add_cluster("kept", kept=True)
    fake.add_cluster("theirs", image="kindest/node:v1.34.3")
    fake.add_cluster("other-cache", image=inventory.mark(fake.cache / "other", "other-cache"))

    assert cleaning.clean(supplier, everything=False).left == ["the cluster kept, which is kept"]
    assert list(fake.state["containers"]) == ["kept", "theirs", "other-cache"]

    removed = kindlab("clean", "--all").stdout.splitlines()
    assert removed == ["Removed the cluster kept.", f"Removed the image {_NODE_IMAGE}."]
    assert list(fake.state["containers"]) == ["theirs", "other-cache"]
    assert fake.state["images"] == ["kindest/node:v1.34.3"]


def test_even_clean_all_spares_a_kept_cluster_that_a_run_is_using(fake, supplier, monkeypatch):
    monkeypatch.setattr(reuse, "reopen", lambda *_: None)  # the stand-in has no API server
    fake.set(images=[_NODE_IMAGE])
    fake.add_cluster("demo", kept=True)

    with fake.clusters().running("demo", keep=False):
        outcome = cleaning.clean(supplier, everything=True)

    assert vars(outcome) == {"removed": [], "left": ["the cluster demo, which is in use"]}


def test_down_needs_no_download_after_the_cache_was_deleted(fake, supplier):
    fake.add_cluster("demo", kept=True)
    shutil.rmtree(fake.cache)

    assert cleaning.delete_named(supplier, "demo")
    assert (fake.state["containers"], fake.state["images"]) == ({}, [])
    assert not cleaning.delete_named(supplier, "demo")


def test_a_name_that_passed_to_a_foreign_cluster_loses_only_kindlabs_records(fake, supplier):
    fake.add_cluster("demo", kept=True)
    fake.add_cluster("demo", image="kindest/node:v1.34.3")

    with pytest.raises(UsageError, match="left untouched"):
        cleaning.delete_named(supplier, "demo")
    cleaning.clean(supplier, everything=False)

    assert fake.state["containers"]["demo"]["running"]
    assert fake.state["images"] == []


def test_an_engine_that_cannot_describe_a_node_does_not_make_it_abandoned(fake, supplier):
    fake.add_cluster("demo", kept=True)
    fake.set(failing=["container"])

    with pytest.raises(EnvironmentFailure, match="bad day"):
        cleaning.clean(supplier, everything=False)
    assert (fake.cache / "clusters/demo/kept.json").exists()


def test_down_does_not_deny_a_cluster_whose_engine_is_out_of_reach(fake, supplier):
    fake.record("demo", "podman")
    with pytest.raises(EnvironmentFailure, match="kept in podman"):
        cleaning.delete_named(supplier, "demo")

    fake.set(failing=["info"])
    with pytest.raises(EnvironmentFailure, match="No container engine works"):
        cleaning.delete_named(supplier, "demo")
