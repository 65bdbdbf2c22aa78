"""The model solution's files, under the names that suit this learner."""

import json
from string import Template

from kindlab.learn import Workshop

from ..lesson import TENANTS
from .judge import asking
from .patterns import examples
from .projects import REPOSITORY, likely_namespaces
from .shapes import Manifest, name_of, rows

SETS = ("tenant-base", "tenant-apps")


def text(shop: Workshop, name: str, **names: str) -> str:
    # Under --namespace, the tenants are named after that.
    prefix = "capa" if shop.namespace in {"", "argocd"} else shop.namespace
    usual = {tenant: f"{prefix}-team-{tenant}" for tenant in TENANTS}
    usual |= {"project": "tenants", "repository": REPOSITORY, "pattern": f"{prefix}-team-*"}
    quoted = {key: json.dumps(value) for key, value in (usual | names).items()}
    return Template((shop.manifests / name).read_text(encoding="utf-8")).substitute(quoted)


def whole(shop: Workshop) -> dict[str, str]:
    return {name: text(shop, name) for name in ("project.yaml", "sets.yaml")}


def names_within(shop: Workshop, project: Manifest) -> dict[str, str]:
    """Names for `text` that the learner's project allows, or none if it allows too few."""
    repositories = [REPOSITORY, *examples(rows(project, "spec", "sourceRepos"))]
    with asking(shop) as judge:
        allowed = judge.access(project, repositories, likely_namespaces(project))
    if not allowed.repositories or len(allowed.namespaces) < len(TENANTS):
        return {}
    names = {"project": name_of(project), "repository": allowed.repositories[0]}
    return names | dict(zip(TENANTS, allowed.namespaces, strict=False))
