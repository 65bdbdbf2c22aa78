"""The built-in sheets, as an author uses them: pasted into a shell, with nothing of kindlab's."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.commands import kindlab, run

from kindlab.cluster.sharing import turn
from kindlab.report import files, reproduction

pytestmark = [pytest.mark.cluster, pytest.mark.full]


def lines_of(text):
    return {" ".join(line.split()) for line in text.splitlines()}


def test_pasted_commands_print_what_the_sheet_shows(kept_cluster, tmp_path):
    claims = kindlab("list", "--json").json()["claims"]
    # The others name a public chart or repository, or take an add-on for granted.
    plain = [c["id"] for c in claims if c["errata"] and {*c["needs"]} <= {"api", "pods"}]
    kindlab("run", *plain, "--cluster-name", kept_cluster["name"], "--report", tmp_path / "report")
    (cell,) = files.read(tmp_path / "report")
    errata = [r for r in cell.claims if r.demo and not any(s.get("stands_in") for s in r.demo)]
    folder = Path(kept_cluster["kubeconfig"]).parent
    env = {
        "HOME": tmp_path,
        "TMPDIR": tmp_path,
        "KUBECONFIG": shutil.copy(kept_cluster["kubeconfig"], tmp_path / "kubeconfig"),
        "PATH": f"{kept_cluster['tools']}{os.pathsep}{os.environ['PATH']}",
    }

    unseen = {}
    with turn(folder, alone=False, exclusive=None):
        try:
            for number, result in enumerate(errata):
                name = f"pasted-{number}"
                ran = run(["bash", "-c", reproduction.to_paste(result, name)], env=env)
                shown = "\n".join(step.get("output", "") for step in result.demo)
                shown = shown.replace(result.namespace or name, name)
                # A jsonpath prints no line end, so a line may go on with what comes next.
                unseen[result.id] = [line for line in lines_of(shown) if line not in ran.text]
        finally:
            made = run(["kubectl", "get", "namespaces,crds", "-o", "name"], env=env).stdout
            run(["kubectl", "delete", "--wait=false", *re.findall(r"\S*pasted-\S+", made)], env=env)

    assert len(unseen) >= 15
    assert {claim: lines for claim, lines in unseen.items() if lines} == {}
