# Runs in each assembled node of a cluster of several, since the image's own pod network is for one.
# Its arguments are this node's pod subnet, and then SUBNET=ADDRESS for each of the other nodes.
set -eu
sed -i "s|\"subnet\": \"[^\"]*\"|\"subnet\": \"$1\"|" /etc/cni/net.d/10-kindlab.conflist
shift
for other in "$@"; do
    subnet=${other%=*}
    ip route replace "$subnet" via "${other#*=}"
    # The seal opens for that subnet alone, whose route leads to another sealed node.
    for chain in OUTPUT FORWARD; do
        iptables -w -C "$chain" -d "$subnet" -j ACCEPT 2>/dev/null ||
            iptables -w -I "$chain" -d "$subnet" -j ACCEPT
    done
done
