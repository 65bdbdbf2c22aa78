"""What the lab asks of an AppProject. Argo CD is asked what it allows, by trying."""

from collections.abc import Sequence

from kindlab.learn import Work, expect, tr

from ..lesson import TENANTS
from .judge import asking
from .patterns import NAMESPACE_NAME, examples
from .shapes import Manifest, at, name_of, rows

REPOSITORY = "git://git.argocd.svc/capa/apps.git"
# These are only ever compared with the project's patterns, where there is no network.
_STRANGERS_REPOSITORIES = (
    "https://github.com/someone-else/personal.git",
    "https://github.com/someone-else",
    "git@github.com:someone-else/personal.git",
    "https://gitlab.com/someone-else/personal.git",
    "https://stranger.invalid",
    "https://stranger.invalid/personal.git",
    *(
        f"{start}someone-else/personal.git"
        for start in (
            "git@stranger.invalid:",
            *(f"{scheme}://stranger.invalid/" for scheme in ("https", "http", "git", "ssh", "oci")),
        )
    ),
    "git://stranger.invalid/capa/apps.git",
)
STRANGERS_NAMESPACES = (
    *("kube-system", "argocd", "default", "kube-public", "kube-node-lease"),
    *("stranger", "someone-elses-namespace", "z9"),
)
_LISTS = (
    *("clusterResourceWhitelist", "clusterResourceBlacklist"),
    *("namespaceResourceWhitelist", "namespaceResourceBlacklist"),
)


def review(work: Work, project: Manifest) -> None:
    name = name_of(project)
    expect(
        name != "default",
        tr("a project of your own"),
        found=tr("one named default, which would replace Argo CD's"),
        look=tr("Give it another metadata.name."),
    )
    namespaces = likely_namespaces(project)
    repositories = [REPOSITORY, *examples(rows(project, "spec", "sourceRepos"))]
    with asking(work) as judge:
        allowed = judge.access(
            project,
            [*_STRANGERS_REPOSITORIES, *repositories],
            [*STRANGERS_NAMESPACES, *namespaces],
            _objects(project, namespaces),
        )
    _review_sources(name, allowed.repositories)
    _review_destinations(name, allowed.namespaces)
    _review_kinds(project, allowed.objects, allowed.namespaces)


def likely_namespaces(project: Manifest) -> list[str]:
    patterns = [at(row, "namespace") for row in rows(project, "spec", "destinations")]
    guesses = examples([*patterns, *(f"capa-team-{tenant}" for tenant in TENANTS)])
    return [n for n in guesses if NAMESPACE_NAME.fullmatch(n) and n not in STRANGERS_NAMESPACES]


def _objects(project: Manifest, namespaces: Sequence[str]) -> list[Manifest]:
    # An entry of the whitelist may open a kind for certain names only.
    opened = [at(row, "name") for row in rows(project, "spec", "clusterResourceWhitelist")]
    bindings = dict.fromkeys(["tenant-admin", *examples(opened)])
    tried = [
        ("apps/v1", "Deployment", "web"),
        ("v1", "ResourceQuota", "budget"),
        *(("v1", "Namespace", name) for name in namespaces),
        *(("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", name) for name in bindings),
    ]
    return [{"apiVersion": api, "kind": kind, "metadata": {"name": n}} for api, kind, n in tried]


def _review_sources(name: str, allowed: Sequence[str]) -> None:
    expected = tr("sourceRepos that allow your repositories and no others")
    for url in allowed:
        expect(
            url not in _STRANGERS_REPOSITORIES,
            expected,
            found=tr("in {project}, Argo CD also allows {what}", project=name, what=url),
            look=tr(
                "List your own URLs, such as {url}. `*` and `**` allow any, and a rule that "
                "starts with ! allows all that it does not name.",
                url=REPOSITORY,
            ),
        )
    expect(
        allowed,
        expected,
        found=tr("in {project}, Argo CD allows no repository", project=name),
        look=tr("sourceRepos is an allow list of URLs, such as {url}.", url=REPOSITORY),
    )


def _review_destinations(name: str, allowed: Sequence[str]) -> None:
    expected = tr("destinations that allow the tenants' namespaces and no others")
    for namespace in allowed:
        expect(
            namespace not in STRANGERS_NAMESPACES,
            expected,
            found=tr("in {project}, Argo CD also allows {what}", project=name, what=namespace),
            look=tr(
                "Name each namespace, or use a pattern such as capa-team-*. A rule that starts "
                "with ! allows all that it does not name."
            ),
        )
    expect(
        allowed,
        expected,
        found=tr("in {project}, Argo CD allows no namespace of this cluster", project=name),
        look=tr(
            "Give each destination a namespace, and the server https://kubernetes.default.svc."
        ),
    )


def _review_kinds(project: Manifest, allowed: Sequence[Manifest], tenants: Sequence[str]) -> None:
    kinds = {each["kind"] for each in allowed}
    expect(
        any(each["kind"] == "Namespace" and name_of(each) in tenants for each in allowed),
        tr("Namespace to be allowed"),
        found=_explained(project, "Namespace"),
        look=tr(
            "Cluster-scoped kinds are closed until clusterResourceWhitelist names them. "
            'A Namespace has the group "".'
        ),
    )
    expect(
        "ClusterRoleBinding" not in kinds,
        tr("ClusterRoleBinding to be denied"),
        found=_explained(project, "ClusterRoleBinding"),
        look=tr(
            "A whitelist opens what it names. Name only Namespace in clusterResourceWhitelist."
        ),
    )
    expect(
        "ResourceQuota" not in kinds,
        tr("ResourceQuota to be denied"),
        found=_explained(project, "ResourceQuota"),
        look=tr(
            "Namespaced kinds are open until namespaceResourceBlacklist names them. "
            'A ResourceQuota has the group "".'
        ),
    )
    expect(
        "Deployment" in kinds,
        tr("Deployment to be allowed"),
        found=_explained(project, "Deployment"),
        look=tr("Close only ResourceQuota. A namespaceResourceWhitelist closes all that it omits."),
    )


def _explained(project: Manifest, kind: str) -> str:
    """Argo CD's ruling, with the likely reason if one of the lists names the kind."""
    scope = "cluster" if kind in {"Namespace", "ClusterRoleBinding"} else "namespace"
    wanted = "White" if kind in {"Namespace", "Deployment"} else "Black"
    naming = [f for f in _LISTS if any(at(row, "kind") == kind for row in rows(project, "spec", f))]
    wrong = [field for field in naming if field != f"{scope}Resource{wanted}list"]
    said = [
        tr("In {project}, Argo CD refuses it.", project=name_of(project))
        if wanted == "White"
        else tr("In {project}, Argo CD allows it.", project=name_of(project))
    ]
    if wrong and wrong[0].startswith(scope):
        said.append(tr("It is in {field}: that list points the wrong way.", field=wrong[0]))
    elif wrong:
        said.append(tr("It is in {field}, which is for kinds of the other scope.", field=wrong[0]))
    elif naming:
        said.append(tr("It is in {field}, so check that entry's other fields.", field=naming[0]))
    return " ".join(said)
