"""What an experiment saw of the lesson's own statement, which decides whether an erratum holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kindlab.claims.claim import Claim, Erratum
from kindlab.drive.failures import Mismatch
from kindlab.errors import UsageError

_WORDS = {True: "holds", False: "fails"}


@dataclass
class AsWritten:
    claim: Claim
    versions: Mapping[str, str]
    is_control: bool = False
    _held: dict[Erratum, bool] = field(default_factory=dict)

    def __call__(self, holds: bool, erratum: Erratum | None = None) -> bool:
        """Records whether the statement that the erratum disputes holds, and returns that."""
        if not isinstance(holds, bool):
            raise UsageError(
                f"as_written takes True or False, and was given a {type(holds).__name__}.",
                "Give it a comparison.",
            )
        errata = [each for each in self.claim.errata if erratum in (None, each)]
        if len(errata) != 1:
            raise UsageError(
                f"as_written cannot tell which erratum of {self.claim.id} is meant.",
                "Give the claim an erratum. If it has several, pass one as the second argument.",
            )
        if self.is_control and holds == errata[0].applies_to(self.versions):
            what = "Under its control, the lesson's statement comes out the other way."
            raise Mismatch(what, f"it {_WORDS[not holds]}", f"it {_WORDS[holds]}")
        self._held[errata[0]] = holds and self._held.get(errata[0], True)
        return holds

    @property
    def errata(self) -> list[Erratum]:
        return [erratum for erratum in self.claim.errata if self._held.get(erratum) is False]

    @property
    def surprises(self) -> list[str]:
        """Where an erratum's declared scope disagrees with what was seen."""
        return [
            f"An erratum is declared for {erratum.scope}, but the lesson's statement "
            f"{_WORDS[self._held[erratum]] if erratum in self._held else 'was not tried'} "
            f"on {erratum.among(self.versions) or 'these'}. Correct its scope."
            for erratum in self.claim.errata
            if erratum.applies_to(self.versions) != (erratum in self.errata)
        ]
