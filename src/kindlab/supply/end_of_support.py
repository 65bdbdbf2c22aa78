"""Which of the pinned Kubernetes lines no longer get fixes."""

from datetime import date

from kindlab.supply.pins import Pins


def ended(pins: Pins, today: date | None = None) -> dict[str, str]:
    """A sentence for each such line."""
    default = {pins.default_line("kubernetes"): ", the default,"}
    return {
        line: f"Kubernetes {line}{default.get(line, '')} is past its end of support, "
        f"which was on {pin.end_of_support}."
        for line, pin in sorted(pins.nodes.items())
        if line in pins.kubernetes_lines
        and pin.end_of_support
        and date.fromisoformat(pin.end_of_support) < (today or date.today())
    }
