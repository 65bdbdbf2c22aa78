"""An experiment's steps across the internet, whose outages say nothing about a lesson."""

import re
from typing import Any

from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import CommandFailed
from kindlab.drive.objects import from_json
from kindlab.drive.shell import Output, Program
from kindlab.errors import Unavailable
from kindlab.host import network
from kindlab.host.process import Argument
from kindlab.text.redaction import redacted

_STATUS = "(?:403|408|429|5[0-9][0-9])"
# No exit status sets these apart, so they are told by the words of Helm, git, curl and wget.
_NETWORK_FAULT = re.compile(
    "|".join(
        [
            r'(?:Get|Head|Post) "https?://[^"]*": ',  # Go's client got no answer at all
            r"\bEOF\b|connection reset|broken pipe|i/o timeout|stream error|GOAWAY",
            r"Client\.Timeout",
            rf"(?:status code|error:|ERROR| :) {_STATUS}\b",
            r"unable to access 'http|RPC failed|unexpected disconnect|hung up unexpectedly",
            r"curl: \((?!22\))\d+\)|failed to download https?://",
            # `helm search hub` hides the cause, and takes an answer that was cut for an empty one.
            r"unable to perform search|no results found",
        ]
    )
)
_MISSING_PROGRAM = re.compile(r"\bgit is not installed|curl or wget is required")


class Internet:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._client = network.Client()

    def fetch(self, program: Program, words: str, *more: Argument, undo: str = "") -> Output:
        """Runs a command that downloads, and repeats it for as long as the network is at fault.

        `undo` is a command of the same program that clears what a failed attempt leaves.
        """
        __tracebackhide__ = True
        transcript = self._evidence.transcript

        def attempt() -> Output:
            earlier_steps = len(transcript)
            output = program(words, *more, check=False)
            if output.status == 0:
                return output
            if not (fault := _line_with(_NETWORK_FAULT, output.stdout + output.stderr)):
                raise CommandFailed(output)
            if undo:
                program(undo, check=False)
            del transcript[earlier_steps:]
            self._evidence.note(f"`{output.command}` met a network fault: {fault}")
            raise network.Transient(f"The network failed `{output.command}`: {fault}")

        return network.retried(attempt)

    def json(self, url: str) -> Any:
        answer = self._client.content(url)
        self._evidence.note(f"read {url}")
        try:
            return from_json(answer)
        except ValueError:
            raise Unavailable(f"{url} answered with no JSON.", "Check any proxy.") from None


def fault_in(evidence: Evidence) -> str:
    """What the last command said of the network, or of a program that it lacked, if it failed."""
    last = next((step for step in reversed(evidence.transcript) if "command" in step), None)
    if not last or last["status"] == 0:
        return ""
    said = last["stdout"] + last["stderr"]
    fault = _line_with(_MISSING_PROGRAM, said) or _line_with(_NETWORK_FAULT, said)
    return fault and f"`{last['command']}` could not download: {fault}"


def _line_with(pattern: re.Pattern[str], text: str) -> str:
    return next(
        (redacted(line.strip(), 500) for line in text.splitlines() if pattern.search(line)), ""
    )
