"""Assembly from the real packages."""

import io
import tarfile
from dataclasses import replace

import pytest
from support.commands import run
from support.publishing import read_archive, sha256

from kindlab.supply.assembly.recipe import Assembler, Recipe
from kindlab.supply.images import pinned_for
from kindlab.supply.supplier import Supplier


def nginx_pin(supplier):
    return next(pin for pin in supplier.pins.images.values() if pin.recipe == "nginx")


@pytest.mark.usefixtures("can_assemble")
def test_assembled_program_runs_on_the_libraries_in_its_image(packaged, tmp_path):
    pin = nginx_pin(packaged)
    package = packaged.pins.packages[pin.package]
    assembler = Assembler(packaged.pins, packaged.downloads, [package])

    assembler.write(
        Recipe.named("nginx", packaged.pins), tmp_path / "image.tar", "localhost/kindlab/nginx:test"
    )

    archive = read_archive(tmp_path / "image.tar")
    (layer,) = archive.layers
    assert archive.config["rootfs"]["diff_ids"] == [f"sha256:{sha256(layer.content)}"]
    with tarfile.open(fileobj=io.BytesIO(layer.content)) as files:
        files.extraction_filter = lambda member, _: member  # our own archive
        files.extractall(root := tmp_path / "root")
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    loaded = run([*loader, "--list", root / "usr/libexec/nginx"]).stdout.splitlines()
    assert [line for line in loaded if "=>" in line and str(root) not in line] == []
    assert f"nginx/{package.version}" in run([*loader, root / "usr/libexec/nginx", "-v"]).text


def test_image_changes_its_name_with_its_recipe_or_its_package(packaged):
    recipe, package = (
        Recipe.named("nginx", packaged.pins),
        packaged.pins.packages[nginx_pin(packaged).package],
    )

    keys = {
        recipe.fingerprint(packaged.pins, [package]),
        recipe.fingerprint(packaged.pins, [replace(package, sha256="0" * 64)]),
        replace(recipe, links={}).fingerprint(packaged.pins, [package]),
    }

    assert len(keys) == 3


@pytest.mark.usefixtures("can_assemble")
def test_tag_with_no_package_of_its_version_is_reported_as_an_alias(packaged):
    supplier = Supplier(packaged.settings)
    pin = nginx_pin(supplier)
    version = supplier.pins.packages[pin.package].version
    tags = [f"nginx:{version.rpartition('.')[0]}-alpine", "nginx:1.2-alpine"]
    supplier.pins.images = {tag: replace(pin, image=tag) for tag in tags}

    images = pinned_for(pin.need, supplier)

    assert all(image.name.startswith("localhost/kindlab/") for image in images.values())
    assert [(change.pinned, change.used, change.why) for change in supplier.substitutions] == [
        (tags[0], f"nginx {version}", "assembled"),
        (tags[1], f"nginx {version}", "alias"),
    ]
