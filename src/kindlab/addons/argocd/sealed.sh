#!/bin/sh
# The first process of a container that has no network. When its input ends, so does the container.
trap exit TERM INT
cd /tmp || exit
echo 'judge,judge,judge,system:masters' >tokens.csv
echo '{apiVersion: v1, kind: Config, current-context: own,
  clusters: [{name: own, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}],
  users: [{name: own, user: {token: judge}}],
  contexts: [{name: own, context: {cluster: own, user: own}}]}' >"$KUBECONFIG"

etcd --data-dir=etcd --unsafe-no-fsync --heartbeat-interval=10 --election-timeout=50 \
    --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379 \
    >etcd.log 2>&1 &
# The API server insists on an address to advertise, and gets one that is reserved for documentation.
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=. --token-auth-file=tokens.csv \
    --bind-address=127.0.0.1 --advertise-address=192.0.2.1 --endpoint-reconciler-type=none \
    --service-account-issuer=judge --service-account-key-file=apiserver.key \
    --service-account-signing-key-file=apiserver.key --service-cluster-ip-range=192.0.2.0/24 \
    --enable-priority-and-fairness=false \
    >kube-apiserver.log 2>&1 &

echo started
read -r _
