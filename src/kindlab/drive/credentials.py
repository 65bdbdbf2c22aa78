"""Who a kubeconfig's user is to the server: a certificate, a token, a password or a plugin's."""

import base64
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from kindlab.drive.kubeconfig import BadKubeconfig, Entry, read_as
from kindlab.errors import EnvironmentFailure

_V1, _BETA = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
_LOGIN_SECONDS = 300  # enough for a person to log in with a browser
_STATUS = ("token", "clientCertificateData", "clientKeyData", "expirationTimestamp")
_ANSWER = {"apiVersion": str, "kind": str, "status": dict.fromkeys(_STATUS, str)}
_TOLD_TO_A_PLUGIN = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")


class LoginFailure(EnvironmentFailure):
    """A credential plugin gave no credentials, so nothing was sent."""


@dataclass(frozen=True, repr=False)
class Credentials:
    authorization: str = ""  # the header's value
    certificate: bytes = b""  # with its key, as PEM
    expires: datetime | None = None


class Login:
    """Gives the credentials for the next request. It may be shared between threads."""

    def __init__(self, cluster: Entry, user: Entry) -> None:
        self._cluster, self._lock = cluster, threading.Lock()
        self._token_file = user.get("tokenFile")
        self._credentials = Credentials(_authorization(user), _certificate(user))
        if "exec" in user:
            _check_plugin(user)
        # Credentials that the kubeconfig spells out outrank its plugin.
        self._plugin = user.get("exec") if self._credentials == Credentials() else None

    def credentials(self) -> Credentials:
        with self._lock:
            now = self._credentials
            if self._token_file:  # it is read each time, since such tokens are rotated
                with suppress(OSError):
                    if token := Path(self._token_file).read_text(errors="replace").strip():
                        now = replace(now, authorization=f"Bearer {token}")
            has_expired = now.expires and now.expires < datetime.now(UTC)
            if self._plugin and (now == Credentials() or has_expired):
                now = _ask(self._plugin, self._cluster)
            self._credentials = now
            return now

    def discard(self, refused: Credentials) -> bool:
        """Returns whether others can be had."""
        with self._lock:
            if self._plugin and self._credentials is refused:
                self._credentials = Credentials()
        return bool(self._plugin)


def impersonation(user: Entry) -> list[tuple[str, str]]:
    """The headers with which the user acts as another."""
    headers = [("Impersonate-Uid", user["as-uid"])] if user.get("as-uid") else []
    headers += [("Impersonate-Group", group) for group in user.get("as-groups", [])]
    for key, values in user.get("as-user-extra", {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if user.get("as"):
        return [("Impersonate-User", user["as"]), *headers]
    if headers:
        raise BadKubeconfig("as-uid, as-groups and as-user-extra need a user's name in `as`.")
    return []


def file_or_data(entry: Entry, key: str) -> bytes:
    """The content of the file that `key` names, or else what `key-data` holds."""
    file, data = entry.get(key), entry.get(f"{key}-data", "")
    if file and data:
        raise BadKubeconfig(f"Both {key} and {key}-data are set, and only one may be.")
    if file:
        return _read(key, file)
    try:
        return base64.b64decode(data.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError:
        raise BadKubeconfig(f"{key}-data is not base64.") from None


def basic(name: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


def _read(key: str, file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise BadKubeconfig(f"Cannot read the {key} {file}: {error.strerror}.") from None


def _authorization(user: Entry) -> str:
    token = user.get("token", "")
    if not token and (file := user.get("tokenFile")):
        token = _read("tokenFile", file).decode(errors="replace").strip()
        if not token:
            raise BadKubeconfig(f"The tokenFile {file} is empty.")
    if token and (user.get("username") or user.get("password")):
        raise BadKubeconfig("The user has both a token and a password, and only one may be set.")
    if user.get("username"):
        return basic(user["username"], user.get("password", ""))
    if provider := user.get("auth-provider"):
        token = token or _id_token(provider)
    return f"Bearer {token}" if token else ""


def _id_token(provider: Entry) -> str:
    """It is not renewed here, since the new refresh token would have to go into their file."""
    if provider.get("name") != "oidc":
        raise BadKubeconfig(
            f"kubectl has no auth-provider {provider.get('name')!r}.",
            "Use your provider's credential plugin, under `exec`.",
        )
    if not (token := provider.get("config", {}).get("id-token")):
        raise BadKubeconfig("The user has no id-token yet.", "Any kubectl command fetches one.")
    return str(token)


def _certificate(user: Entry) -> bytes:
    if not (certificate := file_or_data(user, "client-certificate")):
        return b""
    if not (key := file_or_data(user, "client-key")):
        raise BadKubeconfig("The user has a client-certificate, but no client-key.")
    return certificate + b"\n" + key


def _check_plugin(user: Entry) -> None:
    plugin = user["exec"]
    if "auth-provider" in user:
        raise BadKubeconfig("Both exec and auth-provider are set, and only one may be.")
    if not plugin.get("command"):
        raise BadKubeconfig("exec has no command.")
    if plugin.get("apiVersion") not in {_V1, _BETA}:
        raise BadKubeconfig(f"exec.apiVersion must be {_V1} or {_BETA}.")
    if _interactive_mode(plugin) not in {"Never", "IfAvailable", "Always"}:
        raise BadKubeconfig("exec.interactiveMode must be Never, IfAvailable or Always.")
    if not all(each.get("name") for each in plugin.get("env", [])):
        raise BadKubeconfig("A variable in exec.env has no name.")


def _interactive_mode(plugin: Entry) -> str:
    default = "IfAvailable" if plugin["apiVersion"] == _BETA else ""
    return plugin.get("interactiveMode") or default


def _ask(plugin: Entry, cluster: Entry) -> Credentials:
    """As under kubectl, the plugin shares our terminal: it may prompt."""
    subject, mode = f"The credential plugin {plugin['command']}", _interactive_mode(plugin)
    is_interactive = mode != "Never" and bool(sys.stdin) and sys.stdin.isatty()
    if mode == "Always" and not is_interactive:
        raise LoginFailure(f"{subject} needs a terminal.", "Run this command in one.")
    spec: Entry = {"interactive": is_interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster)
    question = {"kind": "ExecCredential", "apiVersion": plugin["apiVersion"], "spec": spec}
    env = {each["name"]: each.get("value", "") for each in plugin.get("env", [])}
    try:
        ran = subprocess.run(
            [plugin["command"], *plugin.get("args", [])],
            env=os.environ | env | {"KUBERNETES_EXEC_INFO": json.dumps(question, default=str)},
            stdin=None if is_interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=_LOGIN_SECONDS,
        )
    except subprocess.TimeoutExpired:
        cause = f"{subject} gave no answer within {_LOGIN_SECONDS} s."
        raise LoginFailure(cause, "Run it by hand to see what it waits for.") from None
    except (OSError, ValueError) as error:
        raise LoginFailure(
            f"{subject} cannot be started: {getattr(error, 'strerror', error)}.",
            plugin.get("installHint") or "Install it, or correct exec.command in the kubeconfig.",
        ) from None
    if ran.returncode:
        raise LoginFailure(f"{subject} failed with exit status {ran.returncode}.", "Log in again.")
    try:
        return _from_answer(read_as(_ANSWER, ran.stdout), plugin["apiVersion"])
    except ValueError as problem:
        raise LoginFailure(
            f"{subject} printed no ExecCredential that can be used: {problem}.",
            "Run it by hand to see what it prints.",
        ) from None


def _cluster_info(cluster: Entry) -> Entry:
    info = {key: cluster[key] for key in _TOLD_TO_A_PLUGIN if cluster.get(key)}
    if authority := file_or_data(cluster, "certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    extensions = {each.get("name"): each.get("extension") for each in cluster.get("extensions", [])}
    return info | {"config": extensions.get("client.authentication.k8s.io/exec")}


def _from_answer(answer: Entry, version: str) -> Credentials:
    if answer.get("kind", "ExecCredential") != "ExecCredential":
        raise ValueError("it is of another kind")
    if answer.get("apiVersion") != version:
        raise ValueError(f"its apiVersion must be {version}")
    token, certificate, key, expires = (answer.get("status", {}).get(k, "") for k in _STATUS)
    if bool(certificate) != bool(key) or not (token or key):
        raise ValueError("its status needs a token, or a certificate with its key")
    return Credentials(
        f"Bearer {token}" if token else "",
        f"{certificate}\n{key}".encode() if key else b"",
        datetime.fromisoformat(expires).astimezone(UTC) if expires else None,
    )
