"""Writing a file such that a reader finds the old content or the new, and never a part."""

import os
import threading
from pathlib import Path


def replace(path: Path, content: str | bytes) -> Path:
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
