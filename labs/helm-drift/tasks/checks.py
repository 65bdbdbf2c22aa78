"""What the tasks' checks and solutions share."""

import hashlib
import json

from kindlab.learn import drift, expect


def uid(work, kind, name):
    found = work.api.find(kind, name)
    return found.metadata.uid if found and "deletionTimestamp" not in found.metadata else None


def expect_kept(work, kind, name, why):
    now = uid(work, kind, name)
    expect(
        now == work.facts["uid"],
        f"the original {kind} {name}",
        found="a new one: it was deleted and made again" if now else "it was deleted",
        look=f"{why} {work.start_again}",
    )


def digest(revision):
    """Of the objects, since Helm 3 and 4 space the same manifest differently."""
    objects = sorted(json.dumps(item, sort_keys=True) for item in drift.declared_objects(revision))
    return hashlib.sha256("".join(objects).encode()).hexdigest()


def expect_deployed(work, latest):
    reason = latest.info.get("description", "")
    if latest.info.status.startswith("pending"):
        look = "No upgrade starts while a revision is pending, but `helm rollback` does."
    elif "conflict" in reason:
        look = "Helm 4 stops at a field that kubectl changed, unless it is given --force-conflicts."
    else:
        look = f"`helm history {latest.name} -n {work.namespace}` says what happened."
    expect(
        latest.info.status == "deployed",
        f"the latest revision of {latest.name} to be deployed",
        found=f"revision {latest.version} is {latest.info.status}",
        look=look,
    )


def expect_no_drift(work, name):
    release = drift.examine(work.api, name)
    findings = [finding for finding in release.findings if finding.is_drift] if release else []
    changes = {change.change for finding in findings for change in finding.differences}
    only_additions = changes == {"added"} and all(finding.differences for finding in findings)
    expect(
        not findings,
        f"the live objects of {name} to match its manifest",
        found="; ".join(line for finding in findings for line in finding.lines(work.namespace)),
        look="Helm resets only the fields that the chart sets. Remove the others with kubectl."
        if only_additions
        else "`helm status` does not compare them. An upgrade or a rollback applies the manifest.",
    )


def forcing(shop, revision):
    """Only Helm 4 has the flag, and only for a release that it applies server-side."""
    is_server_side = shop.helm_major >= 4 and revision.get("apply_method") == "ssa"
    return " --force-conflicts" if is_server_side else ""
