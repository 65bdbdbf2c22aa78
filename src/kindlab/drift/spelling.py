"""The ways in which the API server respells what it is sent, none of which is a change."""

import base64
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

TEXT_MAPS = {"annotations", "binaryData", "data", "labels"}
_QUANTITY_MAPS = {"capacity", "hard", "limits", "overhead", "requests", "target"}
_QUANTITIES = {"divisor", "sizeLimit"}
# Go drops a false or a 0, unless leaving it out would mean something else.
_TRUE_IF_ABSENT = {"allowPrivilegeEscalation", "automountServiceAccountToken", "enableServiceLinks"}
_DEFAULTED_IF_ZERO = {
    "failureThreshold",
    "healthCheckNodePort",
    "nodePort",
    "periodSeconds",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
}


def comparable(item: Mapping[str, Any]) -> dict[str, Any]:
    """The part of an object that a manifest decides, in the form in which it is stored."""
    kept = {k: v for k, v in item.items() if k not in {"apiVersion", "kind", "status"}}
    kept["metadata"] = {key: item["metadata"].get(key) for key in ("labels", "annotations")}
    if is_secret(item):
        data = {k: "".join(str(v or "").split()) for k, v in (item.get("data") or {}).items()}
        for key, text in (kept.pop("stringData", None) or {}).items():
            data[key] = base64.b64encode(str(text or "").encode()).decode()
        kept["data"] = data
    return kept


def is_secret(item: Mapping[str, Any]) -> bool:
    return (item.get("apiVersion"), item.get("kind")) == ("v1", "Secret")


def is_unset(keys: tuple[str, ...], value: Any) -> bool:
    """Whether a declared value leaves the choice to the server."""
    return value in (None, "", [], {}) or (value == 0 and keys[-1] in _DEFAULTED_IF_ZERO)


def is_same(keys: tuple[str, ...], declared: Any, live: Any) -> bool:
    if live is None:
        return declared == 0 and keys[-1] not in _TRUE_IF_ABSENT
    if declared == live:
        return True
    is_quantity = keys[-1] in _QUANTITIES or _QUANTITY_MAPS.intersection(keys[-3:-1])
    if not is_quantity or TEXT_MAPS.intersection(keys):
        return False
    amount = _quantity(declared)
    return amount is not None and amount == _quantity(live)


def _quantity(value: Any) -> Decimal | None:
    from kubernetes.utils import parse_quantity  # as late as the rest of the client

    try:
        return Decimal(parse_quantity(str(value)))
    except (ValueError, ArithmeticError):
        return None
