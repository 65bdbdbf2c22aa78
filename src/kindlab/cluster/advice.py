"""What to do about a cluster that kind could not create, going by what it said."""

import re

from kindlab.host import machine

DELEGATION = (
    "Put `Delegate=yes` under `[Service]` in /etc/systemd/system/user@.service.d/delegate.conf, "
    "run `sudo systemctl daemon-reload`, and log in again. If that is done already, "
    "start kindlab with `systemd-run --scope --user -p Delegate=yes`."
)
_KNOWN = {
    "Delegate=yes": DELEGATION,
    "could not find pasta": "Rootless Podman needs pasta for its network. Install `passt`.",
    'unable to execute "nft"': "Podman needs nft for its network. Install `nftables`.",
}
# Short of inotify handles or of time, systemd or the kubelet stays down, and kind sees only that.
_STARVATION = re.compile(
    "inotify|too many open files|could not find a log line|phase wait-control-plane"
    "|kubelet is not healthy|did not end within",
    re.IGNORECASE,
)


def on_creation(failure: str) -> str:
    found = [advice for words, advice in _KNOWN.items() if words in failure]
    if not found and _STARVATION.search(failure):
        found = [machine.load_advice(), machine.inotify_advice()]
    return "\n".join(filter(None, found)) or "`kindlab doctor` checks the usual causes."
