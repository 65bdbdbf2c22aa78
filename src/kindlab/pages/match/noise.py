"""Lines that tell of the terminal, the machine or the moment, and not of the lesson."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07]*\x07|[()][0-B])")
_NOISE = re.compile(
    "|".join(
        [
            r"Unable to use a TTY|If you don't see a command prompt|Session ended, resume",
            r"All commands and output from this session|(?i:warning: couldn't attach to pod)",
            r"Error attaching, falling back|Defaulted container |Defaulting container name",
            r"\^C$|\[\d+\][+-]? +(?:\d+$|Done|Terminated|Exit)",
            r"Handling connection for \d+|Forwarding from \[::1\]",
            # How much of a rollout one sees depends on when one asks.
            r"Waiting for (?:deployment|rollout|daemon set|statefulset|partitioned|\d+ pods)",
            r"remote: |(?:Receiving|Unpacking) objects: |Resolving deltas: |done\.$",  # git's
            # Progress bars: curl's, and wget's.
            r"% Total +% Received|Dload +Upload|\d+ +[\d.]+\w? +\d+ .*:[\d-]{2}:|\S+ +100% *[|\[]",
            r"level=DEBUG |\w+\.go:\d+:.* \[debug\] ",  # Helm's own tracing
            # BusyBox's nslookup tells of each search domain that it tried, and then exits with 1.
            r"\*\* server can't find \S+cluster\.local: NXDOMAIN|command terminated with exit code",
            # kindlab loads images beforehand, so its nodes pull none.
            r"(?:\S+\s+)?Normal\s+Pull(?:ing|ed)\s",
        ]
    )
)


def plain(output: str) -> str:
    """As it stands on the screen at the end."""
    lines = _ESCAPES.sub("", output).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def is_noise(line: str) -> bool:
    return bool(_NOISE.match(line.strip()))
