# Runs from the node's image, in the terminal's network, which cannot undo it.
# Arguments: the control plane's address, the cluster's ranges, and the other addresses to allow.
set -eu
gateway=$1 ranges=$2 allowed=$3
for range in $ranges; do
    ip route replace "$range" via "$gateway"
done
[ "$allowed" != '*' ] || exit 0

tables=iptables-nft
$tables -S >/dev/null 2>&1 || tables=iptables-legacy
{
    echo '*filter'
    echo '-A OUTPUT -d 127.0.0.11 -j REJECT' # Docker's resolver, which would ask the host's
    echo '-A OUTPUT -o lo -j ACCEPT'
    for address in $ranges $allowed; do
        echo "-A OUTPUT -d $address -j ACCEPT"
    done
    echo '-A OUTPUT -j REJECT'
    echo COMMIT
} | $tables-restore
if [ -e /proc/net/if_inet6 ]; then
    printf '%s\n' '*filter' ':OUTPUT DROP [0:0]' '-A OUTPUT -o lo -j ACCEPT' COMMIT |
        "ip6${tables#ip}-restore"
fi
