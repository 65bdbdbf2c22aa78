"""The lesson's pause, which makes one rollout of two changes."""

from base64 import b64decode

from kindlab import Fields
from kindlab.learn import Solution, Unsolved, Work, Workshop, expect, task, tr

from ..lesson import V29, V30
from .commands import Commands
from .deployments import by_number, container, expect_rolled_out, history, revision, version
from .evidence import Evidence, lost, never_ran
from .scenes import running_vitrine


@task(
    "Make two changes in one rollout",
    brief="""
        In the namespace {namespace}, the Deployment `vitrine` is at revision 1, on nginx 1.29. Give
        it the image nginx:1.30-alpine and the environment variable MESSAGE=bonjour in a single
        rollout, so that revision 2 brings both. Leave it unpaused, and let the rollout finish with
        pods that stay up.
    """,
    hints=[
        "Each change to the template starts a rollout at once, unless something holds it back.",
        "A paused Deployment records changes to its template, and acts on them when it is resumed.",
        "On deployment/vitrine, with -n {namespace}: `kubectl rollout pause`, `kubectl set image`, "
        "`kubectl set env`, then `kubectl rollout resume`.",
    ],
    namespace="ch19",
)
def batch(work: Work) -> None:
    vitrine = work.get("deployment", "vitrine", look=work.start_again)
    _expect_one_step(work, vitrine)
    expect(
        _has_both(work, vitrine),
        tr("nginx 1.30 and MESSAGE=bonjour in the template"),
        found=_described(work, vitrine),
        look=tr("Pause the Deployment before you change its template."),
    )
    expect_rolled_out(work, vitrine)
    if revision(vitrine) == 2:
        return
    evidence = Evidence(work, vitrine)
    if (second := by_number(evidence.replica_sets).get(2)) and not evidence.has_run(second):
        if evidence.is_lost(second):
            raise lost("1.30", work.start_again)
        raise Unsolved(
            tr("pods that ran revision 2"),
            never_ran(second),
            tr("Mending it took a second rollout. {start_again}", start_again=work.start_again),
        )


@batch.scene
def _(shop: Workshop) -> dict[str, str]:
    return running_vitrine(shop, replicas=1)


@batch.solution
def _(shop: Workshop) -> Solution:
    why = tr(
        "While it is paused, the Deployment makes no ReplicaSet. On resuming it makes one, for the "
        "template as it then is. One patch or one apply with both changes would do as well."
    )
    commands = Commands(shop, "vitrine")
    if not commands.found or not _can_go_on(shop, commands.found):
        why += " " + tr("A revision cannot be taken back, so this first makes vitrine again.")
        commands.create(V29)
        commands.wait()
    commands.scale_up_to(1)
    if not (commands.found and commands.found.spec.get("paused")):
        commands.add("rollout pause")
    commands.set_image(V30)
    commands.add("set env", "MESSAGE=bonjour")
    commands.add("rollout resume")
    commands.wait()
    return Solution(why, commands=commands)


def _expect_one_step(work: Work, vitrine: Fields) -> None:
    """Revision 1 has neither change, and revision 2, if there is one yet, has both."""
    revisions = by_number(history(work, vitrine))
    if 1 in revisions or vitrine.metadata.uid != work.facts["uid"]:
        first = revisions.get(1, vitrine)
        expect(
            _is_untouched(work, first),
            tr("a revision 1 on nginx 1.29, with no MESSAGE"),
            found=tr(
                "revision 1 was made again, with {template}", template=_described(work, first)
            ),
            look=work.start_again,
        )
    second = revisions.get(2)
    if revision(vitrine) > 1 and not (second and _has_both(work, second)):
        raise Unsolved(
            tr("both changes in revision 2"),
            tr("revision 2 was made with {template}", template=_described(work, second))
            if second
            else tr("the ReplicaSet of revision 2 has been removed"),
            tr("Pause before the first change. {start_again}", start_again=work.start_again),
        )


def _can_go_on(work: Work, vitrine: Fields) -> bool:
    """Whether the two changes, made now, would end in a revision 2 that runs."""
    *_, current = history(work, vitrine) or [vitrine]
    if revision(vitrine) <= 1:
        return _is_untouched(work, current)
    is_right = container(current).image == V30 and _has_both(work, current)
    return revision(vitrine) == 2 and is_right and vitrine.metadata.uid == work.facts["uid"]


def _is_untouched(work: Work, item: Fields) -> bool:
    return version(item) == "1.29" and _message(work, item) is None


def _has_both(work: Work, item: Fields) -> bool:
    return version(item) == "1.30" and _message(work, item) == "bonjour"


def _described(work: Work, item: Fields) -> str:
    image, message = container(item).image, _message(work, item)
    if message is None:
        return tr("{image} and no MESSAGE", image=image)
    return tr("{image} and MESSAGE={message}", image=image, message=message[:80])


def _message(work: Work, item: Fields) -> str | None:
    """As the container gets it: `env` comes before `envFrom`, and the last of each counts."""
    nginx = container(item)
    for variable in reversed(nginx.get("env", [])):
        if variable.name == "MESSAGE":
            for source, reference in variable.get("valueFrom", {}).items():
                return _stored(work, source, reference, reference.get("key", ""))
            return str(variable.get("value", ""))
    for entry in reversed(nginx.get("envFrom", [])):
        for source in entry.keys() & {"configMapRef", "secretRef"} if "prefix" not in entry else ():
            if (value := _stored(work, source, entry[source], "MESSAGE")) is not None:
                return value
    return None


def _stored(work: Work, source: str, reference: Fields, key: str) -> str | None:
    kind = "secret" if source.startswith("secret") else "configmap"
    holder = work.api.find(kind, reference.name) if "name" in reference else None
    value: str | None = holder.get("data", {}).get(key) if holder else None
    return b64decode(value).decode(errors="replace") if value and kind == "secret" else value
