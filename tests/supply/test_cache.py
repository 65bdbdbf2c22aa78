import shutil
import subprocess
import threading

import pytest
from support.commands import KINDLAB, kindlab

from kindlab.supply.cache import Cache


def build_folder(to):
    (to / "bin").mkdir(parents=True)
    (to / "bin/program").write_text("whole")


@pytest.mark.parametrize("harm", [lambda f: f.write_text("wh"), lambda f: f.unlink()])
def test_folder_with_a_file_cut_down_or_gone_is_built_anew(tmp_path, harm):
    harm(Cache(tmp_path).entry("conda/x", build_folder) / "bin/program")

    assert (Cache(tmp_path).entry("conda/x", build_folder) / "bin/program").read_text() == "whole"


def test_a_tool_that_is_damaged_and_keeps_its_size_is_unpacked_again(publishers):
    helm = publishers.supplier().helm.path
    whole = helm.read_bytes()
    helm.write_bytes(whole[:-4] + bytes(4))

    assert publishers.supplier().helm.path.read_bytes() == whole


def test_truncated_tool_and_image_are_fetched_again(publishers):
    def files():
        supplier = publishers.supplier()
        return supplier.kind.path, supplier.node.image.archive

    whole = [file.read_bytes() for file in files()]
    for file in files():
        file.write_bytes(b"")

    assert [file.read_bytes() for file in files()] == whole


def test_interrupted_build_leaves_no_entry(tmp_path):
    def interrupted(to):
        to.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Cache(tmp_path).entry("images/x", interrupted)

    assert not (tmp_path / "images/x").exists()
    assert list(tmp_path.glob("scratch/*")) == []


def test_sweep_spares_the_scratch_folder_of_a_live_run(tmp_path):
    (tmp_path / "scratch/abandoned").mkdir(parents=True)

    with Cache(tmp_path).scratch("busy") as busy:
        assert Cache(tmp_path).sweep() == [tmp_path / "scratch/abandoned"]
        assert busy.exists()


def test_copied_cache_works_offline(publishers, tmp_path):
    fetched = publishers.supplier().node.image
    shutil.move(publishers.cache, tmp_path / "usb")

    assert publishers.supplier(cache=tmp_path / "usb", offline=True).node.image.name == fetched.name


def test_two_processes_on_an_empty_cache_download_each_file_once(publishers, server, course):
    course.write("@claim('x', needs=['api'])\ndef test_x(): assert True")
    flags = [f"--{k.replace('_', '-')}={v}" for k, v in publishers.flags().items() if v is not True]
    second_is_waiting = threading.Event()
    helm = publishers.pins["tools"][f"helm-{publishers.supplier().pins.defaults.helm}"]
    for path, reply in list(server.routes.items()):
        if isinstance(reply, bytes) and path.endswith(helm["url"][-7:]):
            server.serve(path, lambda _, reply=reply: second_is_waiting.wait(60) and reply)

    def watch(process):
        for line in process.stdout:
            if "Waiting for another kindlab" in line:
                second_is_waiting.set()

    command = [*KINDLAB, "prefetch", "--labs", course.labs, *flags]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **piped) as one, subprocess.Popen(command, **piped) as other:
        watcher = threading.Thread(target=watch, args=[one])
        watcher.start()
        watch(other)
        watcher.join()

    assert (one.returncode, other.returncode) == (0, 0)
    assert second_is_waiting.is_set()
    assert [path for path in server.fetched() if path.endswith("/kubectl")] != []
    files = [path for path in server.fetched() if not path.startswith("/v2/")]
    assert len(files) == len(set(files))


def test_cache_that_cannot_be_written_is_named_with_the_fix(publishers, tmp_path):
    # Under a file, since permissions do not stop root.
    (tmp_path / "file").touch()

    ran = kindlab("setup", env=publishers.env(cache=tmp_path / "file/cache"))

    assert ran.status == 3
    assert "Cannot write to the cache" in ran.text
    assert "KINDLAB_CACHE" in ran.text
