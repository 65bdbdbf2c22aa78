"""Sends a request to a cluster, by the route and with the identity that kubectl would use."""

import ipaddress
import os
import re
import ssl
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, NewConnectionError, ProxyError
from urllib3.util import Url, parse_url

from kindlab.drive.credentials import Login, basic, file_or_data, impersonation
from kindlab.drive.kubeconfig import BadKubeconfig, Entry
from kindlab.errors import EnvironmentFailure

_KEPT_CONNECTIONS = 16


class Transport:
    def __init__(self, cluster: Entry, user: Entry, scratch: Path) -> None:
        self._cluster, self._scratch = cluster, scratch
        server = _server(cluster["server"])
        self._address = f"{server.scheme}://{server.netloc}{(server.path or '').rstrip('/')}"
        self._proxy = proxy_for(server, cluster.get("proxy-url", ""))
        self._headers = impersonation(user)
        self._login_in_url = _login_in(server)
        # kubectl gives no credentials away over plain HTTP.
        self._login = Login(cluster, user if server.scheme == "https" else {})
        self._authority = file_or_data(cluster, "certificate-authority")
        self._is_encrypted = "https" in {server.scheme, self._proxy and self._proxy.scheme}
        self._lock = threading.Lock()
        self._pool: tuple[bytes, urllib3.PoolManager] | None = None  # with its certificate

    @contextmanager
    def send(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes | None,
        timeouts: tuple[float, float],
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """The body is still to be read. A failure while it is read is explained too."""
        try:
            for may_ask_again in (True, False):
                credentials = self._login.credentials()
                authorization = self._login_in_url or credentials.authorization
                response = self._pool_for(credentials.certificate).urlopen(
                    method,
                    self._address + path,
                    headers=self._all_headers(headers, authorization),
                    body=body,
                    timeout=urllib3.Timeout(connect=timeouts[0], read=timeouts[1]),
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
                if not (
                    response.status == 401 and self._login.discard(credentials) and may_ask_again
                ):
                    break
                response.drain_conn()
            yield response
        except HTTPError as error:
            raise _explained(error) from None

    def _all_headers(self, given: Mapping[str, str], authorization: str) -> urllib3.HTTPHeaderDict:
        headers = urllib3.HTTPHeaderDict(given)
        for name, value in [*self._headers, ("Authorization", authorization)]:
            if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
                raise BadKubeconfig(f"The value for the header {name} has a control character.")
            if value:
                headers.add(name, value.encode().decode("latin-1"))  # so that UTF-8 is sent
        return headers

    def _pool_for(self, certificate: bytes) -> urllib3.PoolManager:
        """A plugin may give a new certificate, and that needs new connections."""
        with self._lock:
            if not self._pool or self._pool[0] != certificate:
                self._pool = certificate, self._new_pool(certificate)
            return self._pool[1]

    def _new_pool(self, certificate: bytes) -> urllib3.PoolManager:
        options: dict[str, Any] = {"maxsize": _KEPT_CONNECTIONS}
        if self._is_encrypted:
            options["ssl_context"] = tls = self._tls(certificate)
            options["cert_reqs"] = tls.verify_mode
            options["server_hostname"] = self._cluster.get("tls-server-name") or None
        if not (proxy := self._proxy):
            return urllib3.PoolManager(**options)
        if proxy.scheme in {"socks5", "socks5h"}:
            return _socks_pool(proxy, options)
        return urllib3.ProxyManager(
            proxy._replace(auth=None).url,
            proxy_headers={"Proxy-Authorization": _login_in(proxy)} if proxy.auth else None,
            proxy_ssl_context=self._tls(certificate) if proxy.scheme == "https" else None,
            **options,
        )

    def _tls(self, certificate: bytes) -> ssl.SSLContext:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.hostname_checks_common_name = False
        tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # the authority need not be a root
        if self._cluster.get("insecure-skip-tls-verify"):
            if self._authority:
                raise BadKubeconfig(
                    "Both insecure-skip-tls-verify and a certificate-authority are set, "
                    "and only one may be."
                )
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        elif self._authority:
            try:
                tls.load_verify_locations(cadata=self._authority.decode("ascii", "ignore"))
            except (ssl.SSLError, ValueError):
                raise BadKubeconfig("The certificate-authority is no PEM certificate.") from None
        else:
            tls.load_default_certs()
        if certificate:
            # The ssl module takes a key only from a file.
            with tempfile.NamedTemporaryFile(dir=self._scratch, buffering=0) as file:
                file.write(certificate)
                try:
                    tls.load_cert_chain(file.name, password="")
                except ssl.SSLError:
                    raise BadKubeconfig(
                        "The client certificate and its key are not a matching pair in plain PEM."
                    ) from None
        return tls


def proxy_for(server: Url, proxy_url: str) -> Url | None:
    """A kubeconfig's own proxy always applies. That of the environment has exceptions."""
    if proxy_url:
        return _parsed(proxy_url, "proxy-url", "http", "https", "socks5")
    name = f"{server.scheme}_proxy".upper()
    if not (proxy := _variable(name)) or _is_loopback(server):
        return None
    from kubernetes.client.rest import should_bypass_proxies  # slow, and seldom needed

    if should_bypass_proxies(server.url, _variable("NO_PROXY").replace("*.", ".")):
        return None
    address = proxy if "://" in proxy else f"http://{proxy}"
    return _parsed(address, name, "http", "https", "socks5", "socks5h")


def _server(text: str) -> Url:
    return _parsed(text if "://" in text else f"http://{text}", "server", "https", "http")


def _parsed(text: str, field: str, *schemes: str) -> Url:
    with suppress(LocationParseError):
        if (url := parse_url(text)).scheme in schemes and url.host:
            return url
    raise BadKubeconfig(f"The {field} must be a URL that starts with {':// or '.join(schemes)}://.")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _is_loopback(url: Url) -> bool:
    try:
        return ipaddress.ip_address(str(url.host).strip("[]")).is_loopback
    except ValueError:
        return url.host == "localhost"


def _login_in(url: Url) -> str:
    name, _, password = (url.auth or "").partition(":")
    return basic(unquote(name), unquote(password)) if url.auth else ""


def _socks_pool(proxy: Url, options: dict[str, Any]) -> urllib3.PoolManager:
    from urllib3.contrib.socks import SOCKSProxyManager  # seldom needed

    name, _, password = map(unquote, (proxy.auth or "").partition(":"))
    # With the h, the proxy looks up the server's name, as it does for kubectl.
    address = f"socks5h://{proxy.host}:{proxy.port or 1080}"
    return SOCKSProxyManager(address, name or None, password or None, **options)


def _explained(error: HTTPError) -> EnvironmentFailure:
    inner = next((each for each in error.args if isinstance(each, Exception)), error.__cause__)
    if isinstance(inner, ssl.SSLCertVerificationError):
        return EnvironmentFailure(
            f"The API server's certificate is not trusted ({inner.verify_message}).",
            "Check the server, certificate-authority and tls-server-name in the kubeconfig.",
        )
    if isinstance(error, ProxyError):
        reason = getattr(getattr(inner, "__cause__", None), "strerror", None) or inner
        return EnvironmentFailure(
            f"The proxy does not lead to the API server ({reason}).",
            "Check proxy-url in the kubeconfig, or else HTTPS_PROXY and NO_PROXY.",
        )
    if isinstance(inner, ssl.SSLError) and inner.reason:
        reason = f"TLS: {inner.reason.lower().replace('_', ' ')}"
    elif isinstance(error, NewConnectionError) and isinstance(inner, OSError):
        reason = inner.strerror or str(inner)
    else:
        reason = type(error).__name__
    return EnvironmentFailure(f"The cluster's API server does not answer ({reason}).")
