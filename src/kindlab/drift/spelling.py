"""What the API server drops, fills in or respells as it stores an object. None of it is a change.

The tables hold what its OpenAPI does not say.
"""

import base64
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from kindlab.drift.place import Place

# Go drops a false or a 0 unless the field is a pointer, as all but these old ones are.
_DROPPED_IF_ZERO = {
    *("hostIPC", "hostNetwork", "hostPID", "hostPort", "readOnly", "stdin", "stdinOnce", "tty"),
    *("failureThreshold", "initialDelaySeconds", "periodSeconds", "successThreshold"),
    *("timeoutSeconds", "minReadySeconds", "paused", "unschedulable", "globalDefault", "count"),
    *("healthCheckNodePort", "nodePort", "number", "publishNotReadyAddresses", "targetPort"),
    *("chapAuthDiscovery", "chapAuthSession", "partition", "sslEnabled", "clusterScope"),
    *("deprecated", "exclusiveMaximum", "exclusiveMinimum", "nullable", "preserveUnknownFields"),
    *("uniqueItems", "x-kubernetes-embedded-resource", "x-kubernetes-int-or-string"),
    "insecureSkipTLSVerify",
}
# With strings it is the other way round: in few of them does "" say something.
_KEPT_IF_EMPTY = {"storageClassName", "volumeAttributesClassName"}
# The server credits a default to whoever wrote the value around it.
_DEFAULTS: dict[str, Any] = {
    "allocateLoadBalancerNodePorts": True,
    "apiGroup": "rbac.authorization.k8s.io",
    "apiVersion": "v1",
    "defaultMode": 0o644,
    "divisor": "0",
    "expirationSeconds": 3600,
    "externalTrafficPolicy": "Cluster",
    "kind": "PersistentVolumeClaim",
    "phase": "Pending",
    "protocol": "TCP",
    "scheme": "HTTP",
    "scope": "*",
    "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 10800}},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "volumeMode": "Filesystem",
}
_PROBE_DEFAULTS = {
    "failureThreshold": 3,
    "periodSeconds": 10,
    "successThreshold": 1,
    "timeoutSeconds": 1,
}
_LIMIT_SOURCES = {"default": ["max"], "defaultRequest": ["default", "max", "min"]}


def comparable(item: Mapping[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
    """The part of an object that its declaration decides, in the form in which it is stored."""
    kept = {k: v for k, v in item.items() if k not in {"apiVersion", "kind", "status"}}
    kept["metadata"] = {key: item["metadata"].get(key) for key in ("labels", "annotations")}
    if isinstance(finalizers := declared["metadata"].get("finalizers"), list):  # and no others
        held = item["metadata"].get("finalizers") or []
        kept["metadata"]["finalizers"] = [name for name in held if name in finalizers]
    if is_secret(declared):
        encoded, plain = _entries(item.get("data")), _entries(kept.pop("stringData", None))
        data = {key: "".join(str(text or "").split()) for key, text in encoded.items()}
        data |= {key: base64.b64encode(str(text).encode()).decode() for key, text in plain.items()}
        # An install stores a null as empty, and an upgrade leaves its key out.
        nulls = {
            key for key, text in (encoded | plain).items() if text is None and item is declared
        }
        kept["data"] = {key: text for key, text in data.items() if key not in nulls}
    return kept


def is_secret(item: Mapping[str, Any]) -> bool:
    return (item.get("apiVersion"), item.get("kind")) == ("v1", "Secret")


def is_dropped(declared: Any, at: Place) -> bool:
    """Whether the server takes this value for no value at all."""
    if declared or not at.definition.is_go_field:
        return False
    if isinstance(declared, dict):  # an empty struct is kept, and often means "all"
        return at.definition.is_map or at.keys[-1] == "sessionAffinityConfig"
    if isinstance(declared, str | list):
        return at.keys[-1] not in _KEPT_IF_EMPTY
    return at.keys[-1] in _DROPPED_IF_ZERO


def is_default(live: Any, at: Place) -> bool:
    """Whether the server would have put this value here by itself."""
    if not at.definition.is_go_field:
        return is_identical(at.definition.keywords.get("default"), live)
    *outer, name = at.keys
    if outer and outer[-1].endswith("Probe") and name in _PROBE_DEFAULTS:
        return bool(live == _PROBE_DEFAULTS[name])
    return live in [_DEFAULTS.get(name), at.definition.keywords.get("default")]


def without_derived_limits(declared: Any, live: Any, at: Place) -> Any:
    """A LimitRange's item, less the defaults that the server copied from its other fields."""
    if at.keys != ["spec", "limits"] or not at.definition.type_name.endswith(".LimitRangeItem"):
        return live

    def is_derived(field: str, resource: str) -> bool:
        sources = [
            _entries(item.get(name)) for item in (declared, live) for name in _LIMIT_SOURCES[field]
        ]
        copied = _quantity(live[field][resource]) in [_quantity(s.get(resource)) for s in sources]
        return copied and resource not in _entries(declared.get(field))

    return live | {
        field: {name: value for name, value in live[field].items() if not is_derived(field, name)}
        or None
        for field in _LIMIT_SOURCES
        if field in live
    }


def is_same(declared: Any, live: Any, at: Place) -> bool:
    if is_identical(declared, live):
        return True
    if at.definition.is_base64:
        return bool("".join(str(declared).split()) == live)
    # An operator respells the resources of a pod that its schema says nothing about.
    is_resource = not at.definition.keywords and at.keys[-2:-1] in (["limits"], ["requests"])
    amount = _quantity(declared) if is_resource or at.definition.is_quantity else None
    return amount is not None and amount == _quantity(live)


def is_identical(declared: Any, live: Any) -> bool:
    """Python alone takes false for 0."""
    return bool(declared == live) and isinstance(declared, bool) == isinstance(live, bool)


def _entries(value: Any) -> dict[str, Any]:
    """A failed revision keeps its manifest, even one that the server refused for its types."""
    return value if isinstance(value, dict) else {}


def _quantity(value: Any) -> Decimal | None:
    from kubernetes.utils import parse_quantity  # late, since it is slow to import

    try:
        return Decimal(parse_quantity(str(value)))
    except (ValueError, ArithmeticError):
        return None
