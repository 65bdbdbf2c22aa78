"""Which of the pinned Kubernetes lines no longer get fixes."""

from datetime import date

from kindlab.supply.pins import Pins


def ended(pins: Pins, today: date | None = None) -> list[str]:
    """A sentence for each."""
    return [
        f"Kubernetes {line}{', the default,' if line == pins.defaults.kubernetes else ''} "
        f"is past its end of support, which was on {pin.end_of_support}."
        for line, pin in sorted(pins.nodes.items())
        if pin.end_of_support and date.fromisoformat(pin.end_of_support) < (today or date.today())
    ]
