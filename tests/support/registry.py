"""A real container registry on loopback: Debian's build of CNCF Distribution."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import requests
import yaml
from tenacity import Retrying, stop_after_delay, wait_fixed

from support.commands import run


def registry_program(folder):
    """The installed one, else one unpacked here, since installing it would start a service."""
    if installed := shutil.which("docker-registry"):
        return installed
    if not shutil.which("apt-get"):
        pytest.skip("needs docker-registry on PATH, or apt-get to fetch it")
    (folder / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
    run([*apt, "update"])
    fetched = run([*apt, "download", "docker-registry"], cwd=folder)
    if fetched.status != 0:
        pytest.skip(f"cannot fetch docker-registry: {fetched.text}")
    subprocess.run(["dpkg", "--extract", *folder.glob("*.deb"), folder], check=True)
    return folder / "usr/bin/docker-registry"


@contextmanager
def running_registry(folder):
    """Yields its URL."""
    program = registry_program(folder)
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
        "http": {"addr": "127.0.0.1:0"},
    }
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.dump(config))
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [program, "serve", folder / "config.yaml"], stdout=log, stderr=log
        )
    try:
        for attempt in Retrying(stop=stop_after_delay(30), wait=wait_fixed(0.1), reraise=True):
            with attempt:
                said = (folder / "log").read_text()
                address = re.search(r"listening on (127\.0\.0\.1:\d+)", said)
                assert address, said
        yield f"http://{address[1]}"
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(folder / "data", ignore_errors=True)


def push(registry, reference, pieces):
    """Uploads the pieces, and tags the last. Returns the name to pin."""
    base = f"{registry}/v2/{reference.repository}"
    for piece in pieces:
        if piece.kind == "blobs":
            upload = requests.post(f"{base}/blobs/uploads/", timeout=60).headers["Location"]
            url = f"{upload}&digest={piece.digest}"
        else:
            url = f"{base}/manifests/{reference.tag if piece is pieces[-1] else piece.digest}"
        stored = requests.put(
            url, piece.content, headers={"Content-Type": piece.media_type}, timeout=300
        )
        assert stored.status_code == 201, stored.text
    return f"{reference.full_name}@{pieces[-1].digest}"
