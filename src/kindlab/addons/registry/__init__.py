"""An OCI registry for each experiment. This is the type of its fixture."""

from kindlab.addons.registry.oci_registry import OciRegistry

__all__ = ["OciRegistry"]
