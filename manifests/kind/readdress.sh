# Runs in an assembled node after a restart, which may have given it another address. It is not
# part of the image, so that it also serves the clusters that earlier releases made.
set -eu
old=$(sed -n 's/^ *advertiseAddress: *"\{0,1\}\([0-9.]*\).*/\1/p' /kind/kubeadm.conf | head -n 1)
new=$(ip -4 -o address show dev eth0 | sed 's|.* inet \([0-9.]*\)/.*|\1|' | head -n 1)
[ "$old" != "$new" ] || exit 0
replace="s/\b$(echo "$old" | sed 's/\./\\./g')\b/$new/g"

until systemctl stop kubelet 2>/dev/null; do sleep 0.2; done # systemd may still be starting
sed "$replace" /kind/kubeadm.conf >/kind/kubeadm.new
if [ -e /etc/kubernetes/manifests/kube-apiserver.yaml ]; then
    rm -f /etc/kubernetes/pki/apiserver.crt /etc/kubernetes/pki/apiserver.key
    kubeadm init phase certs apiserver --config /kind/kubeadm.new
    sed -i "$replace" /etc/kubernetes/manifests/*.yaml
fi
sed -i "$replace" /etc/kubernetes/*.conf /var/lib/kubelet/kubeadm-flags.env
systemctl start --no-block kubelet
# Last, so that an attempt that was cut short is made again.
mv /kind/kubeadm.new /kind/kubeadm.conf
