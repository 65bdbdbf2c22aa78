"""The Argo CD lesson's closing lab: first as files, then as objects in the cluster."""

import shlex
from string import Template

from kindlab import Absent
from kindlab.learn import Blocked, Solution, Unsolved, expect, task

from ..lesson import TENANTS
from .review import at, permits, review_project, review_sets, rows


def written(work, kind):
    """The objects of that kind in the learner's YAML files, by file."""
    files = [work.folder.read(path.name) for path in work.folder.yaml_files()]
    found = [(f.path.name, d) for f in files for d in f.documents if at(d, "kind") == kind]
    for name, document in found:
        expect(
            at(document, "apiVersion") == "argoproj.io/v1alpha1"
            and at(document, "metadata", "name"),
            f"the {kind} in {name} to have apiVersion: argoproj.io/v1alpha1 and a metadata.name",
            found=f"{at(document, 'apiVersion')} and {at(document, 'metadata', 'name')}",
            look="kubectl refuses it without them.",
        )
    return found


def written_project(work):
    projects = [document for _, document in written(work, "AppProject")]
    expect(
        len(projects) == 1,
        f"one AppProject in the YAML files of {work.folder.path}",
        found=str(len(projects)),
        look="Any file name will do. Name another folder with --dir.",
    )
    return projects[0]


def live(work, kind):
    try:
        return work.api.all(f"{kind}.argoproj.io")
    except Absent:
        raise Blocked(
            "This cluster has no Argo CD. `kindlab up --argocd` adds it to kindlab's."
        ) from None


def live_project(work):
    """The first that passes review. On a shared Argo CD, the others are somebody else's."""
    problem = Unsolved(
        f"your AppProject in the namespace {work.namespace}",
        "none besides default",
        "`kubectl get appprojects -A` shows whether it went to another namespace.",
    )
    for project in sorted(live(work, "appprojects"), key=lambda p: p.metadata.creationTimestamp):
        if project.metadata.name != "default":
            try:
                review_project(project)
            except Unsolved as unsolved:
                found = f"in {project.metadata.name}, {unsolved.found}"
                problem = Unsolved(unsolved.expected, found, unsolved.look)
            else:
                return project
    raise problem


def model(shop, *names):
    """The solution's files. Under --namespace, the tenants are named after that."""
    prefix = "capa" if shop.namespace in {"", "argocd"} else shop.namespace
    texts = {name: (shop.manifests / name).read_text() for name in names}
    return {name: Template(text).substitute(prefix=prefix) for name, text in texts.items()}


@task(
    "Write the tenants' AppProject",
    brief="""
        In a YAML file of your folder, write one AppProject. Its tenants may deploy only from
        repositories that you list, and only into their own namespaces, such as capa-team-alpha.
        They may create Namespaces and Deployments, but no ClusterRoleBinding and no ResourceQuota.
    """,
    hints=[
        "Four fields of spec matter: two for where from and where to, two for kinds.",
        "Cluster-scoped kinds are closed unless listed. Namespaced kinds are open unless listed.",
        "Put Namespace in clusterResourceWhitelist and ResourceQuota in "
        'namespaceResourceBlacklist, each as {group: "", kind: ...}.',
    ],
)
def write_project(work):
    review_project(written_project(work))


@write_project.solution
def _(shop):
    why = (
        "The whitelist opens the one cluster-scoped kind; the blacklist closes the one namespaced."
    )
    return Solution(why, files=model(shop, "project.yaml"))


@task(
    "Write a list and a matrix ApplicationSet",
    brief="""
        Beside your AppProject, write two ApplicationSets whose Applications belong to it: one with
        a list generator that has an element for each of three tenants, and one with a matrix
        generator. Each template's name must use a parameter of each of its generators.
    """,
    hints=[
        "An ApplicationSet is spec.generators, plus spec.template, which is an Application.",
        "A matrix has its own generators: exactly two. Two lists will do.",
        "Name the Applications '{{tenant}}-{{app}}', in quotes, and set template.spec.project.",
    ],
)
def write_sets(work):
    sets = [document for _, document in written(work, "ApplicationSet")]
    review_sets(sets, at(written_project(work), "metadata", "name"))


@write_sets.solution
def _(shop):
    files = model(shop, "sets.yaml")
    if projects := written(shop, "AppProject"):
        theirs = f"project: {at(projects[0][1], 'metadata', 'name')}"
        files["sets.yaml"] = files["sets.yaml"].replace("project: tenants", theirs)
    else:
        files |= model(shop, "project.yaml")
    return Solution("Three tenants make 3 Applications; with two apps each, 6.", files=files)


@task(
    "Apply the project and both sets",
    brief="""
        Put an AppProject and two ApplicationSets, as the two tasks before describe them, into Argo
        CD's namespace, {namespace}. Argo CD must report no error on either set. Your repository
        need not exist.
    """,
    hints=[
        "Argo CD reads these objects only in its own namespace.",
        "kubectl apply -n {namespace} -f FILE, the project first.",
        "`kubectl describe applicationsets -n {namespace}` shows Argo CD's conditions.",
    ],
    namespace="argocd",
)
def apply_project(work):
    project = live_project(work)
    for application_set in review_sets(live(work, "applicationsets"), project.metadata.name):
        name = application_set.metadata.name
        for found in rows(application_set, "status", "conditions"):
            expect(
                (found.type, found.status) != ("ErrorOccurred", "True"),
                f"Argo CD to generate the Applications of {name}",
                found=found.get("message", ""),
                look=f"kubectl describe applicationset {name} -n {work.namespace}",
            )


@apply_project.solution
def _(shop):
    try:
        write_project.check(shop)
        write_sets.check(shop)
    except Unsolved:
        files = model(shop, "project.yaml", "sets.yaml")
        names = list(files)
    else:
        theirs = [*written(shop, "AppProject"), *written(shop, "ApplicationSet")]
        files, names = {}, list(dict.fromkeys(name for name, _ in theirs))
    commands = [f"kubectl apply -n {shop.namespace} -f {shlex.quote(name)}" for name in names]
    return Solution("The project goes first, since the sets refer to it.", commands, files)


@task(
    "Give three tenant namespaces a quota each",
    brief="""
        Create three namespaces that your AppProject in {namespace} permits as destinations, each
        with a ResourceQuota that sets at least one limit.
    """,
    hints=[
        "A destination only permits. It neither creates the namespace nor bounds its use.",
        "The project forbids ResourceQuota to tenants, so you create them with kubectl.",
        "kubectl create quota budget -n capa-team-alpha --hard=requests.cpu=1,requests.memory=1Gi",
    ],
    namespace="argocd",
)
def tenant_quotas(work):
    tenants = permitted_namespaces(work)
    expect(
        len(tenants) >= 3,
        "three namespaces that the project's destinations permit",
        found=", ".join(tenants) or "none",
        look="Compare `kubectl get namespaces` with the project's spec.destinations.",
    )
    quotas = work.api.within(None).all("resourcequotas")
    bare = sorted(set(tenants) - {q.metadata.namespace for q in quotas if at(q, "spec", "hard")})
    expect(
        len(tenants) - len(bare) >= 3,
        "a ResourceQuota with a limit in each of the three",
        found=f"none in {', '.join(bare)}",
        look="`kubectl get resourcequotas -A` shows where they went.",
    )


def permitted_namespaces(work):
    project = live_project(work)
    active = [n.metadata.name for n in work.api.all("namespaces") if n.status.phase == "Active"]
    return [name for name in active if permits(project, name)]


@tenant_quotas.solution
def _(shop):
    project = live_project(shop)
    patterns = [str(row.namespace) for row in project.spec.destinations]
    possible = [pattern.replace("*", tenant) for pattern in patterns for tenant in TENANTS]
    names = [n for n in dict.fromkeys([*permitted_namespaces(shop), *possible]) if n[0] != "!"]
    tenant = Template((shop.manifests / "tenant.yaml").read_text())
    text = "---\n".join(tenant.substitute(name=name) for name in names[:3])
    why = "The platform team creates the quotas, out of the tenants' reach."
    return Solution(why, ["kubectl apply -f tenants.yaml"], {"tenants.yaml": text})
