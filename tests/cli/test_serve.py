import importlib
import signal
import subprocess
import threading
import urllib.request

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from parsefleet.v1.reader_pb2 import DescribeReaderRequest, ReadRequest, TextPart
from parsefleet.v1.reader_pb2_grpc import ReaderServiceStub
from tests.support.commands import SERVICES
from tests.support.needs import need_program, wait_for


def metrics(served):
    with urllib.request.urlopen(f"http://127.0.0.1:{served.metrics_port}/metrics") as response:
        return response.read().decode()


def test_health_metrics_and_a_clean_stop(parsefleet):
    served = parsefleet.serve(SERVICES)
    documents = parsefleet.json("demo")["dataset"]["documents"]
    assert "another store" in parsefleet.refused("demo", "--store", "elsewhere")
    parsed = f'parsefleet_successes_total{{arm="strike",fleet="local",model="",stage="parse"}} {documents}.0'
    assert parsed in metrics(served["gateway"])
    taken = ("--port", served["judge"].port, "--metrics-port", 0)
    assert "Choose a free port" in parsefleet.refused("serve", "judge", *taken)
    parsefleet.environment["PARSEFLEET_GATEWAY_ADDRESS"] = f"127.0.0.1:{served['judge'].port}"
    assert "is not a gateway" in parsefleet.refused("arms")
    for name, one in served.items():
        with grpc.insecure_channel(f"127.0.0.1:{one.port}") as channel:
            for service in ("", f"parsefleet.v1.{name.capitalize()}Service"):
                reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
                assert reply.status == health_pb2.HealthCheckResponse.SERVING
        assert 'parsefleet_rpc_seconds_count{code="OK"' in metrics(one)
        one.started.process.send_signal(signal.SIGTERM)
        assert "Stopped." in one.started.finish().stderr


def test_a_stop_lets_running_calls_end_and_a_resume_goes_on(parsefleet, dataset, model):
    release = threading.Event()
    model.intercept = lambda call: release.wait(60) and None
    parsefleet.environment["PARSEFLEET_CONNECT_SECONDS"] = "2"
    reader = parsefleet.serve(["reader"])["reader"]
    flags = ("--run-id", "r", "--max-cost-usd", 1, "--concurrency", 1)
    run = parsefleet.start("run", "--dataset", dataset, "--arms", "oracle", "--reader", "gpt-6-luna", *flags)
    wait_for(lambda: model.calls)
    reader.started.process.send_signal(signal.SIGTERM)
    wait_for(lambda: "Stopping" in reader.started.err.read_text())
    release.set()
    reader.started.finish()
    assert "parsefleet serve reader" in run.finish(exit_code=4).stderr
    assert len(parsefleet.records("r", "answers")) == len(model.calls) > 1
    parsefleet.environment.clear()
    report = parsefleet.json("run", *flags)
    assert len(model.calls) == report["dataset"]["cases"]
    assert report["spend"]["total_usd"] == pytest.approx(model.billed_usd)


def test_the_reader_cannot_be_pointed_at_the_answer_keys(parsefleet):
    with grpc.insecure_channel(f"127.0.0.1:{parsefleet.serve(['reader'])['reader'].port}") as channel:
        reader = ReaderServiceStub(channel)
        literal = reader.DescribeReader(DescribeReaderRequest(name="literal")).model
        request = ReadRequest(run_id="r", reader="literal", reader_fingerprint=literal.fingerprint)
        request.parts.append(TextPart(text_sha256="../cases"))
        request.asks.add(question="What?", ask=1)
        with pytest.raises(grpc.RpcError, match="named by their SHA-256"):
            reader.Read(request)


def test_every_call_but_health_needs_the_token(parsefleet):
    assert "Set PARSEFLEET_TOKEN" in parsefleet.refused("serve", "gateway", "--host", "0.0.0.0")
    token = parsefleet.environment["PARSEFLEET_TOKEN"] = "planted-token-0123456789"
    served = parsefleet.serve(SERVICES)
    parsefleet("demo")
    for name, one in served.items():
        service = importlib.import_module(f"parsefleet.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()[0]
        with grpc.insecure_channel(f"127.0.0.1:{one.port}") as channel:
            assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
            for method in service.methods:
                for metadata in ([], [("authorization", f"Bearer {token}x")]):
                    with pytest.raises(grpc.RpcError) as refusal:
                        list(channel.unary_stream(f"/{service.full_name}/{method.name}")(b"", metadata=metadata))
                    # SignIn takes a cluster's proof in place of the token, and here there is no cluster.
                    wanted = "INVALID_ARGUMENT" if method.name == "SignIn" else "UNAUTHENTICATED"
                    assert refusal.value.code().name == wanted
    parsefleet.environment["PARSEFLEET_TOKEN"] = ""
    for command in ("arms", "runs"):
        assert "Set PARSEFLEET_TOKEN" in parsefleet.refused(command)
    assert token not in parsefleet.everything_written() + metrics(served["scorer"])


def test_tls_is_served_and_its_certificate_is_checked(parsefleet):
    for name in ("ours", "other"):
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=fleet -addext subjectAltName=DNS:fleet"
        command = [need_program("openssl"), *request.split(), "-keyout", f"{name}.key", "-out", f"{name}.crt"]
        subprocess.run(command, cwd=parsefleet.folder, check=True, capture_output=True)
    parsefleet.environment |= {"PARSEFLEET_TLS_CERT": "ours.crt", "PARSEFLEET_TLS_KEY": "other.key"}
    assert "the certificate's key" in parsefleet.refused("serve", "scorer", "--port", 0, "--metrics-port", 0)
    parsefleet.environment |= {"PARSEFLEET_TLS_KEY": "ours.key", "PARSEFLEET_TLS_CA": "ours.crt"}
    parsefleet.environment |= {"PARSEFLEET_TLS_NAME": "fleet", "PARSEFLEET_TOKEN": "a-token-0123456789"}
    parsefleet.serve(["scorer"])
    parsefleet("demo")
    right = parsefleet.environment | {"PARSEFLEET_CONNECT_SECONDS": "1"}
    for wrong in ({"PARSEFLEET_TLS_CA": ""}, {"PARSEFLEET_TLS_CA": "other.crt"}, {"PARSEFLEET_TLS_NAME": "another"}):
        parsefleet.environment = right | wrong
        assert "PARSEFLEET_TLS_CA" in parsefleet("runs", exit_code=4).stderr
