"""The programs that lessons call, by what kindlab must know of each."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


EDITORS = _names("vi vim nvim nano emacs code gedit pico notepad")
SHELLS = _names("sh bash ash dash zsh")
# With no argument, these wait for somebody to type.
PROMPTING = SHELLS | _names(
    "python python3 node psql mysql mongo mongosh redis-cli su top htop k9s"
)
INSTALLERS = _names(
    "apt apt-get yum dnf apk pacman zypper brew port snap choco winget scoop dpkg rpm systemctl "
    "open xdg-open"
)
CLUSTER_MAKERS = _names("kind minikube k3d eksctl kubeadm microk8s")
CLIENTS = _names("curl wget nc ping telnet nslookup dig host")
# These change nothing, unless their output is redirected.
READERS = _names(
    "awk base64 basename cat column cut date df diff dirname du echo egrep env envsubst false "
    "fgrep file find free grep head hostname id ip jq less ls md5sum more mount netstat nl "
    "printenv printf ps pwd sed seq sha256sum sleep sort ss stat tail test tr tree true type "
    "uname uniq uptime wc which whoami yq"
)
# These print nothing when they succeed.
SILENT = _names("alias cd chmod chown cp export ln mkdir mv rm rmdir set sleep source touch unset")
# What these make is not known before they have run.
UNPACKERS = SHELLS | _names("git tar unzip wget curl make openssl cp mv source . kustomize python3")
# English words too, with which a line of output may begin.
AMBIGUOUS = _names(
    "code date false file find for free host hostname id if ip kind less make more mount node open "
    "port read set snap sort test time top true type until wait which while"
)
KNOWN = frozenset().union(
    *(
        EDITORS,
        PROMPTING,
        INSTALLERS,
        CLUSTER_MAKERS,
        CLIENTS,
        READERS,
        SILENT,
        UNPACKERS,
        AMBIGUOUS,
    ),
    _names(
        "kubectl k helm oc docker podman sudo watch tee xargs exit kill pkill jobs fg eval timeout "
        "nohup pushd popd clear ssh scp flux istioctl linkerd velero kubectx kubens stern "
        "skaffold terraform gcloud aws az crictl etcdctl kubeseal npm pip pip3 go case function"
    ),
)
