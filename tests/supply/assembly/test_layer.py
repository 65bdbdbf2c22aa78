import io
import tarfile

import pytest

from kindlab.errors import EnvironmentFailure
from kindlab.supply.assembly.layer import Layer


@pytest.fixture
def layer():
    """Over a miniature root file system."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as root:

        def add(name, content=b"", **attributes):
            member = tarfile.TarInfo(f"./{name}")
            for key, value in {"size": len(content), **attributes}.items():
                setattr(member, key, value)
            root.addfile(member, io.BytesIO(content))

        add("usr/bin/tool", b"#!/bin/sh", mode=0o2755, gid=42)
        add("usr/bin/twin", type=tarfile.LNKTYPE, linkname="./usr/bin/tool")
        add("usr/bin/near", type=tarfile.SYMTYPE, linkname="far")
        add("usr/bin/far", type=tarfile.SYMTYPE, linkname="/bin/tool")
        add("usr/share/doc/tool/README", b"words")
    packed.seek(0)
    with tarfile.open(fileobj=packed) as root:
        yield Layer(root)


def written(layer, folder):
    layer.write(folder / "layer.tar")
    with tarfile.open(folder / "layer.tar") as result:
        return {member.name: member for member in result}


def test_link_brings_its_targets_and_nothing_else(layer, tmp_path):
    layer.add_from_debian("/usr/bin/near")

    names = {name for name in written(layer, tmp_path) if name.startswith("usr/")}
    assert names == {"usr/bin", "usr/bin/near", "usr/bin/far", "usr/bin/tool"}


def test_owner_and_mode_are_kept_without_root(layer, tmp_path):
    layer.add_from_debian("/usr/bin/tool")

    members = written(layer, tmp_path)
    assert (members["usr/bin/tool"].mode, members["usr/bin/tool"].gid) == (0o2755, 42)
    assert members["tmp"].mode == 0o1777


def test_hard_link_survives_the_exclusion_of_its_other_name(layer, tmp_path):
    layer.add_all_of_debian(except_for=["/usr/bin/tool", "/usr/share/doc/*"])

    members = written(layer, tmp_path)
    assert (members["usr/bin/twin"].isreg(), members["usr/bin/twin"].size) == (True, 9)
    assert not {"usr/bin/tool", "usr/share/doc/tool/README"} & members.keys()


def test_own_file_replaces_debians_and_follows_its_folders(layer, tmp_path):
    (tmp_path / "own").write_text("ours")
    layer.add_all_of_debian(except_for=[])
    layer.add_file("/usr/bin/tool", tmp_path / "own")

    members = written(layer, tmp_path)
    assert members["usr/bin/tool"].size == 4
    assert list(members).index("usr/bin") < list(members).index("usr/bin/tool")


def test_file_that_debian_dropped_is_named(layer):
    with pytest.raises(EnvironmentFailure, match="no longer hold /usr/bin/gone"):
        layer.add_from_debian("/usr/bin/gone")
