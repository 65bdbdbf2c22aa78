# Runs in a node. A pod that pulls `Always` asks a registry even for an image that is loaded, so this
# sets one up on the node's loopback. It only says which image a tag names: the node has the rest.
set -eu
cat >/kind/answer-pull <<'END'
#!/bin/bash
read -r method target _
while read -r header && [ ${#header} -gt 1 ]; do :; done
if [[ ${target//%3A/:} =~ ^/v2/([a-z0-9._/-]+)/manifests/([A-Za-z0-9._-]+)\?ns=([a-z0-9.:-]+)$ ]]; then
    name=${BASH_REMATCH[3]}/${BASH_REMATCH[1]}:${BASH_REMATCH[2]}
    read -r _ type digest _ < <(ctr -n k8s.io images list "name==\"$name\"" | tail -n +2)
fi
if [ -n "$digest" ]; then
    size=$(ctr -n k8s.io content get "$digest" | wc -c)
    printf '%s\r\n' "HTTP/1.0 200 OK" "Content-Type: $type" "Content-Length: $size" \
        "Docker-Content-Digest: $digest" ""
    [ "$method" = HEAD ] || ctr -n k8s.io content get "$digest"
# The pod must show the real registry's error. containerd 1 reports the first error that is no 404,
# and later ones rank a 404 above a connection that was dropped.
elif [[ $(containerd --version) =~ \ v?1\. ]]; then
    printf '%s\r\n' "HTTP/1.0 404 Not Found" ""
fi
END
chmod +x /kind/answer-pull
cd /etc/systemd/system
cat >answer-pull.socket <<END
[Unit]
DefaultDependencies=no
[Socket]
ListenStream=$1
Accept=yes
TriggerLimitIntervalSec=0
[Install]
WantedBy=multi-user.target
END
cat >answer-pull@.service <<'END'
[Unit]
DefaultDependencies=no
CollectMode=inactive-or-failed
[Service]
ExecStart=/kind/answer-pull
StandardInput=socket
StandardError=null
END
systemctl enable --quiet --now answer-pull.socket
