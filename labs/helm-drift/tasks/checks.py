"""What the tasks' checks share: an object was kept, a release is deployed, nothing has drifted."""

import json

from kindlab import Fields
from kindlab.learn import Blocked, Unsolved, Work, drift, expect, tr

# The tasks are about these fields, so another value there counts even if an autoscaler set it.
_NEVER_EXCUSED = {"spec.replicas", "data.greeting", "data.dish"}


def uid(work: Work, kind: str, name: str) -> str:
    """Empty if the object is gone, or is being deleted."""
    found = work.api.find(kind.lower(), name)
    return str(found.metadata.uid) if found and "deletionTimestamp" not in found.metadata else ""


def is_kept(work: Work, kind: str, name: str, fact: str = "uid") -> bool:
    """Whether it is the object whose uid the scene noted as `fact`, if it noted one."""
    now = uid(work, kind, name)
    return bool(now) and now == work.facts.get(fact, now)


def expect_kept(work: Work, kind: str, name: str, why: str, fact: str = "uid") -> None:
    if not is_kept(work, kind, name, fact):
        is_new = uid(work, kind, name)
        raise Unsolved(
            tr("the original {kind} {name}", kind=kind, name=name),
            tr("a new one: it was deleted and made again") if is_new else tr("it was deleted"),
            f"{why} {work.start_again}",
        )


def is_pending(revision: Fields) -> bool:
    return bool(revision.info.status.startswith("pending"))


def expect_deployed(work: Work, latest: Fields, after_conflict: str = "") -> None:
    if is_pending(latest):
        look = tr("No upgrade starts while a revision is pending, but `helm rollback` does.")
    elif "conflict" in latest.info.get("description", ""):
        look = after_conflict or tr(
            "Helm 4 stops at a field that kubectl changed, unless it is given --force-conflicts."
        )
    else:
        history = f"helm history {latest.name} -n {work.namespace}"
        look = tr("`{command}` says what happened.", command=history)
    expect(
        latest.info.status == "deployed",
        tr("the latest revision of {name} to be deployed", name=latest.name),
        found=tr("revision {number} is {status}", number=latest.version, status=latest.info.status),
        look=look,
    )


def expect_no_drift(work: Work, name: str) -> None:
    expected = tr("the live objects of {name} to match its manifest", name=name)
    if (release := drift.examine(work.api, name)) is None:
        raise Unsolved(
            expected,
            tr("the labels of its Secrets name no current revision to compare them with"),
            tr("A rollback writes a new revision, with the right labels."),
        )
    lines, changes = [], set[str]()
    for finding in release.findings:
        label = f"{finding.kind} {finding.name}"
        if finding.state in {"not-served", "unreadable"}:
            raise Blocked(tr("{object} cannot be read, so it was not compared.", object=label))
        if finding.state == "missing":
            lines.append(tr("{object}: missing", object=label))
        elif finding.state == "taken":
            lines.append(tr("{object}: now belongs to another release", object=label))
        changes.add(finding.state)
        for difference in finding.differences:
            if not difference.excuse or difference.path in _NEVER_EXCUSED:
                lines.append(f"{label}: {_described(difference)}")
                changes.add(difference.change)
    if "taken" in changes:
        look = tr("Upgrade {name} with --take-ownership to take the object back.", name=name)
    elif changes & {"missing", "changed", "removed"} or "added" not in changes:
        look = tr(
            "`helm status` does not compare them. An upgrade or a rollback applies the manifest."
        )
    else:
        look = only_kubectl_removes()
    expect(not lines, expected, found="; ".join(lines), look=look)


def only_kubectl_removes() -> str:
    return tr("Helm resets only the fields that the chart sets. Remove the others with kubectl.")


def _described(difference: drift.Difference) -> str:
    values = tr(
        "{path}: declared {declared}, live {live}",
        path=difference.path,
        declared=_spelled(difference.declared),
        live=_spelled(difference.live),
    )
    if not difference.by:
        return values
    return tr("{difference} (by {managers})", difference=values, managers=", ".join(difference.by))


def _spelled(value: object) -> str:
    if value is None:
        return tr("nothing")
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= 100 else f"{text[:100]}..."
