"""Reports made to order, for the tests of what reads and writes them."""

from kindlab.report import files
from kindlab.report.model import Report, Result


def result(name, verdict="confirmed", **fields):
    said = {"reason": f"{name} went wrong"} if verdict in {"broken", "error", "blocked"} else {}
    said |= {"corrections": [f"{name} is otherwise."]} if verdict == "erratum" else {}
    return Result(f"demo/{name}", verdict, **{"statement": f"{name} holds.", **said, **fields})


def cell(*results, helm="4.2.0", kubernetes="1.34.3", substitutions=(), **fields):
    environment = {"helm": helm, "kubernetes": kubernetes, "substitutions": list(substitutions)}
    return Report(environment, "2026-01-02T03:04:05+00:00", claims=list(results), **fields)


def step(command, stdout="", stderr="", status=0, stdin=""):
    output = {"stdout": stdout, "stderr": stderr, "status": status}
    return {"command": command, "stdin": stdin, "seconds": 0.1, **output}


def substitution(used):
    return {"what": "Traefik chart", "pinned": "41.6.1", "used": used, "why": "from the cache"}


def saved(folder, *cells):
    files.write(cells, folder)
    return folder
