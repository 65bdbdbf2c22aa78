"""What the closing lab asks of an AppProject and its ApplicationSets, in a file or in a cluster."""

import json
import re
from fnmatch import fnmatchcase

from kindlab.learn import expect

QUOTA, NAMESPACE = ("", "ResourceQuota"), ("", "Namespace")
BINDING = ("rbac.authorization.k8s.io", "ClusterRoleBinding")


def at(value, *keys):
    """A nested field of something that may have any shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def rows(value, *keys):
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def permits(project, namespace):
    patterns = [str(at(row, "namespace") or "") for row in rows(project, "spec", "destinations")]
    denied = any(p.startswith("!") and fnmatchcase(namespace, p[1:]) for p in patterns)
    allowed = any(p.startswith("!") or fnmatchcase(namespace, p) for p in patterns)
    return allowed and not denied


def review_project(project):
    _review_directions(project)
    repositories = [str(pattern) for pattern in rows(project, "spec", "sourceRepos")]
    expect(
        repositories and "*" not in repositories,
        "sourceRepos listing your repositories",
        found='"*", which allows any' if repositories else "no such list, which allows none",
        look="sourceRepos is an allow list of URL patterns.",
    )
    destinations = rows(project, "spec", "destinations")
    expect(
        destinations
        and all(at(d, "namespace") and (at(d, "server") or at(d, "name")) for d in destinations),
        "destinations, each with a namespace and a server or cluster name",
        found=json.dumps(at(project, "spec", "destinations")),
        look="This cluster's server is https://kubernetes.default.svc.",
    )
    for namespace in ("kube-system", "argocd"):
        expect(
            not permits(project, namespace),
            "destinations that allow only the tenants' namespaces",
            found=f"they also allow {namespace}",
            look="Name each namespace, or use a pattern such as capa-team-*.",
        )


def _review_directions(project):
    def lists(field, group_and_kind, by_wildcard=True):
        group, kind = group_and_kind
        match = fnmatchcase if by_wildcard else str.__eq__
        return any(
            match(group, str(at(row, "group") or "")) and match(kind, str(at(row, "kind")))
            for row in rows(project, "spec", field)
        )

    expect(
        not lists("clusterResourceBlacklist", NAMESPACE),
        "Namespace to be allowed",
        found="it is in clusterResourceBlacklist: that list points the wrong way",
        look="Cluster-scoped kinds are closed until clusterResourceWhitelist names them.",
    )
    expect(
        lists("clusterResourceWhitelist", NAMESPACE),
        'Namespace (group "") in clusterResourceWhitelist',
        found="it is not there, so it is denied",
        look="Cluster-scoped kinds are closed until that list names them.",
    )
    expect(
        not lists("clusterResourceWhitelist", BINDING)
        or lists("clusterResourceBlacklist", BINDING),
        "ClusterRoleBinding to be denied",
        found="clusterResourceWhitelist allows it",
        look="A whitelist opens what it names. Name only Namespace.",
    )
    has_whitelist = bool(rows(project, "spec", "namespaceResourceWhitelist"))
    is_whitelisted = not has_whitelist or lists("namespaceResourceWhitelist", QUOTA)
    if lists("namespaceResourceWhitelist", QUOTA, by_wildcard=False):
        found = (
            "it is in namespaceResourceWhitelist, which opens it: that list points the wrong way"
        )
    elif any(
        lists(f"clusterResource{x}list", QUOTA, by_wildcard=False) for x in ("White", "Black")
    ):
        found = "it is in a list of cluster-scoped kinds, but a ResourceQuota is namespaced"
    else:
        found = "no list closes it, so tenants can raise their own quota"
    expect(
        not is_whitelisted or lists("namespaceResourceBlacklist", QUOTA),
        "ResourceQuota to be denied",
        found=found,
        look='Namespaced kinds are open until namespaceResourceBlacklist names them (group "").',
    )
    deployments = ("apps", "Deployment")
    expect(
        (not has_whitelist or lists("namespaceResourceWhitelist", deployments))
        and not lists("namespaceResourceBlacklist", deployments),
        "Deployments to be allowed",
        found="the lists of namespaced kinds close them",
        look="Close only ResourceQuota, and perhaps LimitRange.",
    )


def review_sets(sets, project_name):
    """Returns the list set and the matrix set."""
    chosen = []
    for kind in ("list", "matrix"):
        having = [s for s in sets if any(at(g, kind) for g in rows(s, "spec", "generators"))]
        expect(
            having,
            f"an ApplicationSet with a {kind} generator",
            found=f"{len(sets)} ApplicationSet(s), none with one",
            look=f"It goes in spec.generators, as an item `- {kind}:`.",
        )
        own = [s for s in having if at(s, "spec", "template", "spec", "project") == project_name]
        expect(
            own,
            f"the {kind} set's template to be in the project {project_name}",
            found=f"project: {at(having[0], 'spec', 'template', 'spec', 'project')}",
            look="Only a template's spec.project puts its Applications inside your boundary.",
        )
        _review_set(own[0], kind)
        chosen.append(own[0])
    return chosen


def _review_set(application_set, kind):
    name, spec = at(application_set, "metadata", "name"), at(application_set, "spec")
    generator = next(at(g, kind) for g in rows(spec, "generators") if at(g, kind))
    if kind == "list":
        count = sum(len(rows(g, "list", "elements")) for g in rows(spec, "generators"))
        look = "Give each tenant an element."
        expect(count >= 3, f"three elements in {name}", found=str(count), look=look)
    else:
        count = len(rows(generator, "generators"))
        look = "A matrix is the product of exactly two."
        expect(count == 2, f"two generators in the matrix of {name}", found=str(count), look=look)
    pattern = str(at(spec, "template", "metadata", "name"))
    references = re.findall(r"{{-?\s*(.*?)\s*-?}}", pattern)
    expect(
        len(references) >= (1 if kind == "list" else 2),
        f"a template name in {name} that differs for each Application",
        found=pattern,
        look="Put a parameter of each generator in template.metadata.name.",
    )
    is_go = at(spec, "goTemplate") is True
    wrong = [
        r
        for r in references
        if (re.fullmatch(r"\w+", r) and r not in {"end", "else"} if is_go else r.startswith("."))
    ]
    expect(
        not wrong,
        f"references in {name} that its template engine understands",
        found=f"{pattern}, {'with' if is_go else 'without'} goTemplate: true",
        look="With goTemplate: true write {{.key}}; without it, {{key}}.",
    )
