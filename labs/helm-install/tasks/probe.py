"""A chart with no defaults, whose only object says what Helm has given it."""

import gzip
import io
import json
import tarfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from kindlab import Fields

METADATA = json.dumps({"apiVersion": "v2", "name": "traefik", "version": "1.0.0"}).encode()
_POD = b"""
apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations:
    given: {{ list .Release.Name .Release.Namespace .Values | toJson | toJson }}
"""


@dataclass(frozen=True)
class Given:
    release: str
    namespace: str
    values: dict[str, Any]


def given_to(pod: Fields) -> Given:
    return Given(*json.loads(pod["metadata"]["annotations"]["given"]))


@cache
def archive() -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in {"Chart.yaml": METADATA, "templates/pod.yaml": _POD}.items():
            member = tarfile.TarInfo(f"traefik/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), mtime=0)
