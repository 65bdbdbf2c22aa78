"""The Argo CD lesson's closing lab: first as files, then as objects in the cluster."""

import shlex
from contextlib import suppress

from kindlab.learn import Blocked, Solution, Unsolved, Work, Workshop, expect, task, tr

from . import live, model, projects, sets
from .files import Written, written
from .judge import asking, first_to_pass, prepare
from .projects import REPOSITORY
from .shapes import Manifest, at, name_of


@task(
    "Write the tenants' AppProject",
    brief=f"""
        In a YAML file of your folder, write an AppProject with a name of your own. Its tenants may
        deploy only from repositories that you list, and only into their own namespaces of this
        cluster, such as capa-team-alpha. They may create Namespaces and Deployments, but no
        ClusterRoleBinding and no ResourceQuota.

        The lab's repository is {REPOSITORY}, and this cluster is https://kubernetes.default.svc.
        A real Argo CD judges the file, in a container of kindlab's own, which takes some seconds.
    """,
    hints=[
        "It has apiVersion: argoproj.io/v1alpha1 and kind: AppProject. Four fields of spec matter: "
        "two for where from and where to, and two for kinds.",
        "sourceRepos is a list of URLs, and each of destinations has a server and a namespace. "
        "Cluster-scoped kinds are closed unless listed. Namespaced kinds are open unless listed.",
        "Put Namespace in clusterResourceWhitelist and ResourceQuota in "
        'namespaceResourceBlacklist, each as {group: "", kind: ...}.',
    ],
    errata={
        "manual-sync-window": "If you add syncWindows: manualSync: true does not stop automated "
        "syncs, as the lesson says it does. A deny window stops them, and the flag only lets "
        "manual syncs through. Within an allow window, automated syncs go on."
    },
)
def write_project(work: Work) -> None:
    _passing_project(work)


@write_project.solution
def _(shop: Workshop) -> Solution:
    why = tr(
        "The whitelist opens one cluster-scoped kind, and the blacklist closes one namespaced."
    )
    return Solution(why, files={"project.yaml": model.text(shop, "project.yaml")})


@task(
    "Write a list and a matrix ApplicationSet",
    brief=f"""
        Beside your AppProject, write two ApplicationSets. One has a list generator, and gives each
        of three tenants an Application in a namespace of its own. The other has a matrix
        generator. Every Application needs a name of its own, with all its parameters filled in.
        It must belong to your project, and be one that the project allows.

        {REPOSITORY} has the folders base, api and web. With `syncPolicy: {{automated: {{}},
        syncOptions: [CreateNamespace=true]}}` in the template's spec, you will see them synced in
        the next task.
    """,
    hints=[
        "An ApplicationSet is spec.generators, plus spec.template, which is an Application. The "
        "template's spec needs a project, a source (repoURL and path) and a destination.",
        "A matrix has its own generators: exactly two. Two lists will do.",
        "Name the matrix's Applications '{{tenant}}-{{app}}', in quotes, with the path '{{app}}' "
        "and the namespace 'capa-team-{{tenant}}'.",
    ],
    errata={
        "app-of-apps": "The lesson ties the danger of deleting an app-of-apps to its prune "
        "setting, but turning prune off does not protect the children. They stay only if the "
        "deletion does not cascade, as with `argocd app delete --cascade=false`."
    },
)
def write_sets(work: Work) -> None:
    _passing_sets(work, written(work, "AppProject"))


@write_sets.solution
def _(shop: Workshop) -> Solution:
    why = tr("The list makes 3 Applications. The matrix of 3 tenants and 2 apps makes 6.")
    if names := _their_names(shop):
        return Solution(why, files={"sets.yaml": model.text(shop, "sets.yaml", **names)})
    return Solution(why, files=model.whole(shop))


@task(
    "Apply the project and both sets",
    brief="""
        Put an AppProject and two ApplicationSets, as the two tasks before describe them, into Argo
        CD's namespace, {namespace}. Argo CD must generate their Applications and refuse none.
        They need not sync, but those from the lab's repository can. Watch them do it:

            kubectl get applications -n {namespace}
    """,
    hints=[
        "Argo CD reads these objects only in its own namespace. Apply the project first: "
        "`kubectl apply -n {namespace} -f project.yaml -f sets.yaml`, with your files' names.",
        "`kubectl describe applicationsets,applications -n {namespace}` shows their conditions.",
        "An Application stays OutOfSync until it is synced. Put `syncPolicy: {automated: {}, "
        "syncOptions: [CreateNamespace=true]}` in each template's spec, and apply the sets again.",
    ],
    namespace="argocd",
)
def apply_project(work: Work) -> None:
    live.with_project(work, lambda project: live.review_sets(work, project))


@apply_project.solution
def _(shop: Workshop) -> Solution:
    files, names = model.whole(shop), list(model.SETS)
    to_apply = list(files)
    with suppress(Unsolved, Blocked):
        project = _passing_project(shop)
        theirs = [project, *_passing_sets(shop, [project])]
        if all(at(t.manifest, "metadata", "namespace") in {None, shop.namespace} for t in theirs):
            files, names = {}, [name_of(each.manifest) for each in theirs[1:]]
            to_apply = list(dict.fromkeys(each.file for each in theirs))
    commands = [f"kubectl apply -n {shop.namespace} -f {shlex.quote(name)}" for name in to_apply]
    if live.is_watched(shop):
        both = f"-n {shop.namespace} applicationsets {' '.join(names)}"
        commands += [
            f"kubectl annotate {both} --overwrite argocd.argoproj.io/application-set-refresh=true",
            f"kubectl wait {both} --for=condition=ResourcesUpToDate --timeout=120s",
        ]
    why = tr(
        "The project goes first, since the sets refer to it. Afterwards, "
        "`kubectl get applications -n {namespace}` shows what Argo CD has synced.",
        namespace=shop.namespace,
    )
    return Solution(why, commands, files)


@task(
    "Give three tenant namespaces a quota each",
    brief="""
        Your AppProject in {namespace} permits the tenants' namespaces as destinations. Make sure
        that three of them exist, each with a ResourceQuota that sets at least one limit.

        Then watch the project refuse a tenant who tries to raise a quota through Git:

            kubectl apply -n {namespace} -f raise-quota.yaml
            kubectl wait -n {namespace} app/raise-quota --for=jsonpath={..finishedAt}
            kubectl describe -n {namespace} app/raise-quota | grep 'Message:'
            kubectl delete -n {namespace} app/raise-quota
    """,
    hints=[
        "A destination only permits. It neither creates the namespace nor bounds its use.",
        "The project forbids ResourceQuota to tenants, so you create them with kubectl. If no sync "
        "has made a namespace yet: kubectl create namespace capa-team-alpha",
        "kubectl create quota budget -n capa-team-alpha --hard=requests.cpu=1,requests.memory=1Gi",
    ],
    namespace="argocd",
)
def tenant_quotas(work: Work) -> None:
    live.with_project(work, lambda project: _review_quotas(work, project))


@tenant_quotas.preparation
def _(shop: Workshop) -> str | None:
    obstacle = prepare(shop)
    if not shop.folder.locate(name := "raise-quota.yaml"):
        (shop.scratch / name).write_text(model.text(shop, name, **_their_names(shop)))
        shop.hand_over(shop.scratch / name)
    return obstacle


@tenant_quotas.solution
def _(shop: Workshop) -> Solution:
    names: list[str] = []

    def find_three(project: Manifest) -> None:
        asked = dict.fromkeys([*_namespaces(shop), *projects.likely_namespaces(project)])
        names[:] = live.permitted(shop, project, list(asked))[:3]
        _expect_three(names, tr("Add destinations to the project, and apply it again."))

    live.with_project(shop, find_three)
    text = "---\n".join(model.text(shop, "tenant.yaml", alpha=name) for name in names)
    why = tr("The platform team creates the quotas, out of the tenants' reach.")
    return Solution(why, ["kubectl apply -f tenants.yaml"], {"tenants.yaml": text})


for _task in (write_project, write_sets, apply_project):
    _task.preparation(prepare)


def _passing_project(work: Work) -> Written:
    found = written(work, "AppProject")
    with asking(work) as judge:
        judge.require_schema()
    return first_to_pass(found, lambda project: projects.review(work, project.manifest))


def _passing_sets(work: Work, candidates: list[Written]) -> list[Written]:
    found = written(work, "ApplicationSet", needed=2)
    with asking(work) as judge:
        judge.require_schema()
    manifests = [each.manifest for each in found]
    trials = [(p.manifest, pair) for p in candidates for pair in sets.pairs(manifests, p.manifest)]
    _, pair = first_to_pass(trials, lambda trial: sets.review_by_trial(work, *trial))
    return [found[manifests.index(each)] for each in pair]


def _their_names(shop: Workshop) -> dict[str, str]:
    """With which the model's files fit a project in the learner's folder, if one is of use."""
    with suppress(Unsolved):
        for project in written(shop, "AppProject"):
            with suppress(Unsolved, Blocked):
                if names := model.names_within(shop, project.manifest):
                    return names
    return {}


def _review_quotas(work: Work, project: Manifest) -> None:
    tenants = live.permitted(work, project, _namespaces(work))
    _expect_three(tenants, tr("Compare `kubectl get namespaces` with the project's destinations."))
    quotas = work.api.within(None).all("resourcequotas")
    bare = sorted(set(tenants) - {q.metadata.namespace for q in quotas if at(q, "spec", "hard")})
    expect(
        len(tenants) - len(bare) >= 3,
        tr("a ResourceQuota with a limit in each of the three"),
        found=tr("none in {namespaces}", namespaces=", ".join(bare)),
        look=tr("`kubectl get resourcequotas -A` shows where they went, and what they limit."),
    )


def _expect_three(tenants: list[str], look: str) -> None:
    expected = tr("three namespaces that the project's destinations permit")
    expect(len(tenants) >= 3, expected, found=", ".join(tenants) or tr("none"), look=look)


def _namespaces(work: Work) -> list[str]:
    return [n.metadata.name for n in work.api.all("namespaces") if n.status.phase == "Active"]
