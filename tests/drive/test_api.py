import pytest
from support.mock_api import mock_api

from kindlab.drive.api import ApiRefusal


def test_request_is_made_again_when_the_server_asks_for_that(tmp_path):
    with mock_api(tmp_path) as (server, api):
        server.listed, server.list_refusals = [{"metadata": {"name": "a"}}], [429, 429]

        assert api.all("pods") == server.listed
        assert server.list_refusals == []


def test_no_other_refusal_is_asked_again(tmp_path):
    with mock_api(tmp_path) as (server, api):
        server.list_refusals = [500]

        with pytest.raises(ApiRefusal, match="answered 500"):
            api.all("pods")


def test_server_that_stays_busy_is_given_up_on(tmp_path):
    with mock_api(tmp_path) as (server, api):
        server.list_refusals = [429] * 100

        with pytest.raises(ApiRefusal, match="answered 429"):
            api.request("GET", api.path("pods"), timeouts=(5, 1))
