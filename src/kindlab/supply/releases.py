"""Which releases of Helm, Kubernetes or a chart can be had, and what to say of one that cannot."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from kindlab.errors import EnvironmentFailure, KindlabError, Unavailable, UsageError, suggest
from kindlab.host.network import Refused, Transient
from kindlab.supply import versions

if TYPE_CHECKING:
    from kindlab.supply.supplier import Supplier

_PRODUCTS = ("helm", "kubernetes")


def available(component: str, supplier: "Supplier") -> list[str]:
    """Those that the source lists, oldest first and with no pre-release. One may yet not download.

    `component` is "helm", "kubernetes" or a chart's name.
    """
    if component in _PRODUCTS:
        return supplier.finder.releases(component)
    if component not in supplier.pins.charts:
        fix = suggest(component, [*_PRODUCTS, *supplier.pins.charts])
        raise UsageError(f"{component} is no chart of this course.", fix)
    return versions.in_order(supplier.chart_source(component).versions())


@contextmanager
def supplying(component: str, supplier: "Supplier") -> Iterator[None]:
    """If a release was named, a failure inside says that it cannot be had, and which ones can."""
    if not (version := supplier.named_releases.get(component)):
        yield
        return
    finder = supplier.finder if component in _PRODUCTS else None
    try:
        if finder and (objection := finder.objection(component, version)):
            raise Unavailable(objection)
        yield
    except EnvironmentFailure as failure:
        cause = f"{_title(component)} {version} cannot be had. {failure.cause}"
        if isinstance(failure, Transient) or supplier.settings.offline:
            raise Unavailable(cause, failure.fix) from None
        if finder:
            finder.forget(version)
        is_about_pins = isinstance(failure, Refused)
        advice = "Check the version, and any proxy." if is_about_pins else failure.fix
        fix = f"{_nearest(component, version, supplier)} {advice}".strip()
        raise Unavailable(cause, fix) from None


def _title(component: str) -> str:
    return component.capitalize() if component in _PRODUCTS else f"The chart {component}"


def _nearest(component: str, version: str, supplier: "Supplier") -> str:
    with suppress(KindlabError):
        if near := versions.neighbours(version, available(component, supplier)):
            subject = "releases are" if len(near) > 1 else "release is"
            source = supplier.source.name
            return f"Under --sources {source}, the nearest {subject} {' and '.join(near)}."
    return ""
