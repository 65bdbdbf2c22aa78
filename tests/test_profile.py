"""How scripts/profile reads perf's report and the API server's metrics."""

from benchmarks.profile import requests, samples_by_program

NODE = f"/libpod_parent/libpod-{'a' * 64}"


def test_samples_add_up_by_place_and_program():
    listing = f"""
        5.00% |  5 |{NODE}/system.slice/containerd.service|runc
        2.00% |  2 |{NODE}/kubepods/pod1 |runc:[2:INIT]
        1.00% |  1 |/                    |runc

        9.00% |  9 |/                    |swapper
    """

    assert samples_by_program(listing) == {
        ("node", "runc"): 7,
        ("host", "runc"): 1,
        ("host", "idle"): 9,
    }


def test_requests_are_counted_by_their_labels():
    metrics = (
        'apiserver_request_total{code="201",subresource="binding"} 3\n'
        'apiserver_request_total{code="409",subresource="binding"} 1\n'
        'apiserver_request_total{code="201",subresource=""} 1e+03\n'
        'etcd_requests_total{operation="get"} 7\n'
    )

    assert (requests(metrics), requests(metrics, 'code="201"', "binding")) == (1004, 3)
