"""What the lab asks of two ApplicationSets. Only what Argo CD makes of them counts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kindlab.learn import Blocked, Work, expect, tr

from .judge import asking
from .patterns import NAMESPACE_NAME
from .shapes import Manifest, at, name_of, rows, texts

Pair = tuple[Manifest, Manifest]  # the list set and the matrix set
_NEED_MORE = ("git", "scmProvider", "pullRequest", "plugin", "clusterDecisionResource")
_UNFILLED = re.compile(r"{{.*?}}|<no value>|%!\w\(<nil>\)")
# Helm's values may hold templates of Helm's own, such as {{ .Release.Name }}.
_UNFILLED_FOR_HELM = re.compile(r"{{\s*\w[\w.]*\s*}}|<no value>|%!\w\(<nil>\)")


def having(sets: Sequence[Manifest], generator: str) -> list[Manifest]:
    return [s for s in sets if any(at(g, generator) for g in rows(s, "spec", "generators"))]


def pairs(sets: Sequence[Manifest], project: Manifest) -> list[Pair]:
    """The ways to pick the two sets. Those that name the project come first."""
    sets = sorted(
        sets, key=lambda s: at(s, "spec", "template", "spec", "project") != name_of(project)
    )
    names = ", ".join(map(name_of, sets))
    for generator in ("list", "matrix"):
        expect(
            having(sets, generator),
            tr("an ApplicationSet with a {generator} generator", generator=generator),
            found=tr("none in: {sets}", sets=names),
            look=tr(
                "It goes in spec.generators, as an item `- {generator}:`.", generator=generator
            ),
        )
    found = [
        (listing, matrix)
        for listing in having(sets, "list")
        for matrix in having(sets, "matrix")
        if name_of(listing) != name_of(matrix)
    ]
    expect(
        found,
        tr("two ApplicationSets with different names"),
        found=names,
        look=tr("Give the list and the matrix a set each, with a metadata.name of its own."),
    )
    return found


def review_by_trial(work: Work, project: Manifest, pair: Pair) -> None:
    """Has kindlab's own Argo CD generate the Applications, and rule on each."""
    for each in pair:
        if needy := next((g for g in _generators(at(each, "spec")) if g in _NEED_MORE), None):
            raise Blocked(
                tr(
                    "The {generator} generator of {set} reads from outside, and the Argo CD that "
                    "judges files has no network. Use list or clusters here. In the task "
                    "apply-project, your cluster's Argo CD runs any generator.",
                    generator=needy,
                    set=name_of(each),
                )
            )
    with asking(work) as judge:
        seen = judge.generate(project, pair)
    sets = {name_of(each): each for each in seen if each["kind"] == "ApplicationSet"}
    reconciled = sets[name_of(pair[0])], sets[name_of(pair[1])]
    look = tr(
        "Each Application needs a valid name that no other has, and this cluster as its "
        "destination. With goTemplate: true write {{.key}}; without it, {{key}}."
    )
    for each in reconciled:
        expect_no_error(each, look)
    review_permissions(work, project, review_generated(project, reconciled, seen))
    review_tenants(reconciled[0], seen)


def error_condition(application_set: Manifest) -> Manifest | None:
    conditions = rows(application_set, "status", "conditions")
    return next((each for each in conditions if at(each, "type") == "ErrorOccurred"), None)


def expect_no_error(application_set: Manifest, look: str) -> None:
    error = error_condition(application_set)
    expect(
        at(error, "status") != "True",
        tr("Argo CD to generate the Applications of {set}", set=name_of(application_set)),
        found=str(at(error, "message")),
        look=look,
    )


def review_generated(project: Manifest, pair: Pair, objects: Sequence[Manifest]) -> list[Manifest]:
    """Returns those of the objects that the two sets made."""
    by_list, by_matrix = (_made_by(each, objects) for each in pair)
    for application in [*by_list, *by_matrix]:
        _review_application(application, project)
    expect(
        len(by_list) >= 3,
        tr("three Applications from {set}", set=name_of(pair[0])),
        found=", ".join(map(name_of, by_list)) or tr("none"),
        look=tr("Give each tenant an element of the list."),
    )
    expect(
        by_matrix,
        tr("Applications from {set}", set=name_of(pair[1])),
        found=tr("none"),
        look=tr("A matrix is a product, so each of its two generators must give something."),
    )
    return [*by_list, *by_matrix]


def review_permissions(work: Work, project: Manifest, applications: Sequence[Manifest]) -> None:
    with asking(work) as judge:
        objections = judge.objections(project, applications) if applications else []
    for application, said in zip(applications, objections, strict=True):
        expect_accepted(
            application,
            said,
            tr("Compare the template's source and destination with what the project lists."),
        )


def review_tenants(listing: Manifest, objects: Sequence[Manifest]) -> None:
    namespaces = sorted({str(_namespace(each)) for each in _made_by(listing, objects)})
    expect(
        len(namespaces) >= 3,
        tr("{set} to deploy into a namespace for each of three tenants", set=name_of(listing)),
        found=", ".join(namespaces),
        look=tr("Put the tenant's parameter in the template's destination.namespace."),
    )


def expect_accepted(application: Manifest, objections: Sequence[str], look: str) -> None:
    expect(
        not objections,
        tr("Argo CD to accept the Application {name}", name=name_of(application)),
        found="; ".join(objections),
        look=look,
    )


def _review_application(application: Manifest, project: Manifest) -> None:
    name = name_of(application)
    own = {key: at(application, "metadata", key) for key in ("labels", "annotations")}
    for path, text in texts({"metadata": own, "spec": application["spec"]}):
        expect(
            not (_UNFILLED_FOR_HELM if ".helm." in path else _UNFILLED).search(text),
            tr("every parameter of the Application {name} to be filled in", name=name),
            found=f"{path}: {text}",
            look=tr(
                "Use only keys that the generators give. With goTemplate: true write {{.key}}; "
                "without it, {{key}}."
            ),
        )
    expect(
        application["spec"]["project"] == name_of(project),
        tr(
            "the Application {name} to be in the project {project}",
            name=name,
            project=name_of(project),
        ),
        found=f"project: {application['spec']['project']}",
        look=tr("Only a template's spec.project puts its Applications inside your boundary."),
    )
    expect(
        NAMESPACE_NAME.fullmatch(_namespace(application)),
        tr("a valid namespace as the destination of the Application {name}", name=name),
        found=_namespace(application) or tr("none"),
        look=tr("A namespace's name has lower-case letters and digits, with - between them."),
    )


def _namespace(application: Manifest) -> str:
    return str(at(application, "spec", "destination", "namespace") or "")


def _made_by(application_set: Manifest, objects: Sequence[Manifest]) -> list[Manifest]:
    uid = application_set["metadata"]["uid"]
    return [
        o for o in objects if any(r["uid"] == uid for r in rows(o, "metadata", "ownerReferences"))
    ]


def _generators(holder: Any) -> Iterator[str]:
    """The kinds of its generators, and of those that they combine."""
    for generator in rows(holder, "generators"):
        if isinstance(generator, dict):
            for kind in generator:
                yield kind
                yield from _generators(generator[kind])
