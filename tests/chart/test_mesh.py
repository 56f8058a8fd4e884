"""What a Job does for a service mesh's proxy, with a stand-in for its admin port."""

from tests.support.standin import Reply, StandIn


class Proxy(StandIn):
    def __init__(self):
        self.calls = []

    def respond(self, method, path, headers, body):
        self.calls.append((method, path))
        return Reply()


def test_a_job_stops_its_proxy_however_it_ends(parsefleet, dead_port):
    with Proxy() as proxy:
        absent = f"http://127.0.0.1:{dead_port}"
        parsefleet.environment["PARSEFLEET_SIDECAR_STOP_URLS"] = f"{absent}/shutdown {proxy.url}/quitquitquit"
        parsefleet("--version")
        parsefleet.refused("run", "--no-such-flag")
        parsefleet.environment |= {
            "PARSEFLEET_SCORER_ADDRESS": f"127.0.0.1:{dead_port}",
            "PARSEFLEET_CONNECT_SECONDS": "0.1",
        }
        waited = parsefleet("--version", exit_code=4)
    assert (waited.stdout, "did not answer" in waited.stderr) == ("", True)
    assert proxy.calls == [("POST", "/quitquitquit")] * 3
