import gzip

import pytest
from support.publishing import sha256
from support.servers import RESET, Reply, cut_short, in_turn

from kindlab.errors import EnvironmentFailure, Unavailable

CONTENT = b"the pinned bytes" * 100
DIGEST = sha256(CONTENT)


def get(publishers, url, **settings):
    return publishers.supplier(**settings).downloads.get(url, DIGEST)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (cut_short(CONTENT), "was cut short"),
        (b"<html>Sign in to the Wi-Fi</html>", f"not {DIGEST}. It was discarded"),
        (Reply(status=404), "answered 404"),
        (Reply(status=429), "(?s)limits how often.*--registry-login"),
        (Reply(status=503), "answered 503"),
    ],
    ids=["cut short", "wrong digest", "404", "429", "503"],
)
def test_failed_download_leaves_nothing_and_next_run_recovers(publishers, server, reply, cause):
    url = server.serve("/file", reply)
    with pytest.raises(EnvironmentFailure, match=cause):
        get(publishers, url)
    assert publishers.cached() == []

    server.serve("/file", CONTENT)
    assert get(publishers, url).read_bytes() == CONTENT


@pytest.mark.parametrize(
    "hiccup",
    [
        RESET,
        cut_short(CONTENT),
        Reply(CONTENT[:9], headers={"Content-Length": None}),
        Reply(status=502),
    ],
    ids=["reset", "cut", "cut, of no stated length", "502"],
)
def test_one_hiccup_is_mended_within_the_run(publishers, server, hiccup):
    assert get(publishers, server.serve("/file", in_turn(hiccup, CONTENT))).read_bytes() == CONTENT


def test_file_is_downloaded_once(publishers, server):
    url = server.serve("/file", CONTENT)

    assert get(publishers, url) == get(publishers, url)
    assert server.fetched() == ["/file"]


def test_altered_download_in_the_cache_is_fetched_again(publishers, server):
    url = server.serve("/file", CONTENT)
    get(publishers, url).write_bytes(CONTENT.upper())

    assert get(publishers, url).read_bytes() == CONTENT


def test_mirror_folder_is_searched_by_content_before_any_download(publishers, server, tmp_path):
    (tmp_path / "usb/deep").mkdir(parents=True)
    (tmp_path / "usb/file").write_bytes(b"the right name, the wrong bytes")
    (tmp_path / "usb/deep/renamed (1)").write_bytes(CONTENT)

    assert get(publishers, f"{server.url}/file", mirror=tmp_path / "usb").read_bytes() == CONTENT
    assert server.requests == []


def test_archive_stays_packed_on_a_server_that_labels_it_as_compressed(publishers, server):
    packed = gzip.compress(CONTENT)

    def label_if_allowed(request):
        allowed = "gzip" in request.headers["Accept-Encoding"]
        return Reply(packed, headers={"Content-Encoding": "gzip"} if allowed else {})

    url = server.serve("/file.tgz", label_if_allowed)

    assert publishers.supplier().downloads.get(url, sha256(packed)).read_bytes() == packed


def test_error_shows_neither_password_nor_signature(publishers, server):
    url = server.url.replace("//", "//me:hunter2@") + "/gone?signature=hunter2"

    with pytest.raises(Unavailable, match=f"{server.url}/gone answered 404") as failure:
        get(publishers, url)
    assert "hunter2" not in str(failure.value)
