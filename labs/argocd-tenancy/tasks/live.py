"""The project and the sets in the learner's cluster, and what its Argo CD says of them."""

from collections.abc import Callable

from kindlab import Absent
from kindlab.learn import Blocked, Work, expect, tr

from . import projects, sets
from .judge import asking, first_to_pass
from .shapes import Manifest, as_written, at, name_of, rows

_THIS_CLUSTER = {"https://kubernetes.default.svc", "in-cluster"}


def with_project(work: Work, review: Callable[[Manifest], object]) -> Manifest:
    """The newest project that keeps the first task's rules and passes this review too."""
    found = [as_written(each) for each in _all(work, "appprojects") if name_of(each) != "default"]
    expect(
        found,
        tr("your AppProject in the namespace {namespace}", namespace=work.namespace),
        found=tr("none besides default"),
        look=tr("`kubectl get appprojects -A` shows whether it went to another namespace."),
    )

    def review_fully(project: Manifest) -> None:
        projects.review(work, project)
        review(project)

    return first_to_pass(found, review_fully)


def is_watched(work: Work) -> bool:
    """False for a namespace that --namespace names and that has no Argo CD of its own."""
    return work.namespace == "argocd" or bool(work.api.find("configmaps", "argocd-cm"))


def review_sets(work: Work, project: Manifest) -> None:
    found = _all(work, "applicationsets")
    expect(
        found,
        tr("your ApplicationSets in the namespace {namespace}", namespace=work.namespace),
        found=tr("none"),
        look=tr("`kubectl get applicationsets -A` shows whether they went to another namespace."),
    )
    if is_watched(work):
        applications = sorted(_all(work, "applications"), key=name_of)
        pairs = sets.pairs(found, project)
        first_to_pass(pairs, lambda pair: _review_pair(work, project, pair, applications))
    else:
        pairs = sets.pairs([*map(as_written, found)], project)
        first_to_pass(pairs, lambda pair: sets.review_by_trial(work, project, pair))


def permitted(work: Work, project: Manifest, namespaces: list[str]) -> list[str]:
    with asking(work) as judge:
        return list(judge.access(project, namespaces=namespaces).namespaces)


def _review_pair(
    work: Work, project: Manifest, pair: sets.Pair, applications: list[Manifest]
) -> None:
    for each in pair:
        _await(work, each, sets.error_condition(each))
        look = tr(
            "Correct the set and apply it again. If it is right by now, have Argo CD look again: "
            "kubectl annotate applicationset {name} -n {namespace} "
            "argocd.argoproj.io/application-set-refresh=true",
            name=name_of(each),
            namespace=work.namespace,
        )
        sets.expect_no_error(each, look)
    made = sets.review_generated(project, pair, applications)
    # The conditions of an Application may be minutes older than a change to its project.
    local = [each for each in made if _is_for_this_cluster(each)]
    sets.review_permissions(work, project, local)
    for each in made:
        _await(work, each, each in local or at(each, "status", "sync", "status"))
        conditions = rows(each, "status", "conditions")
        look = tr(
            "If the project allows it by now, have Argo CD look again: "
            "kubectl annotate applications --all -n {namespace} argocd.argoproj.io/refresh=normal",
            namespace=work.namespace,
        )
        said = [c["message"] for c in conditions if c["type"] == "InvalidSpecError"]
        sets.expect_accepted(each, said, look)
    sets.review_tenants(pair[0], applications)


def _is_for_this_cluster(application: Manifest) -> bool:
    destination = at(application, "spec", "destination")
    return bool({at(destination, "server"), at(destination, "name")} & _THIS_CLUSTER)


def _await(work: Work, manifest: Manifest, answer: object) -> None:
    if not answer:
        raise Blocked(
            tr(
                "Argo CD has not looked at {name} yet. Check again in a moment. If this lasts, "
                "`kubectl get pods -n {namespace}` shows whether it is running.",
                name=name_of(manifest),
                namespace=work.namespace,
            )
        )


def _all(work: Work, kind: str) -> list[Manifest]:
    """Newest first, less those that are being deleted."""
    try:
        found = work.api.all(f"{kind}.argoproj.io")
    except Absent:
        raise Blocked(
            tr("This cluster has no Argo CD. `kindlab up --need argocd` adds it to kindlab's.")
        ) from None
    staying: list[Manifest] = [each for each in found if "deletionTimestamp" not in each.metadata]
    return sorted(staying, key=lambda each: each["metadata"]["creationTimestamp"], reverse=True)
