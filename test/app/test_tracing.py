"""Spans from the real SDK, as a collector on loopback receives them."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from robonix_pilot.app.tracing import switch
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Usage
from support.engine import bench, call


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def collected(monkeypatch):
    pytest.importorskip("opentelemetry.exporter.otlp.proto.http")
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    batches = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            batches.extend(ExportTraceServiceRequest.FromString(body).resource_spans)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(switch, "FLUSH_S", 60)
        yield batches
        server.shutdown()


def attributes(of):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in of.attributes}


async def test_a_turn_is_one_trace_of_model_and_capability_spans(tmp_path, collected, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "porter")
    with switch.tracing("r1.pilot") as observer:
        async with bench(tmp_path, [call("move", to="private"), call("pick")], "private") as b:
            b.pilot.subscribe(observer)
            b.model.usage = Usage(100, 7)
            b.robot.results["pick"] = CallResult(CallState.FAILED, "private")
            await b.submit("private")
    spans = [span for batch in collected for scope in batch.scope_spans for span in scope.spans]
    *children, turn = spans
    assert [(span.name, attributes(span).get("error.type")) for span in spans] == [
        ("chat", None),
        ("execute_tool move", None),
        ("execute_tool pick", "failed"),
        ("chat", None),
        ("invoke_agent r1.pilot", "call_failed"),
    ]
    for span in children:
        assert (span.trace_id, span.parent_span_id) == (turn.trace_id, turn.span_id)
        assert span.start_time_unix_nano <= span.end_time_unix_nano <= turn.end_time_unix_nano
    assert attributes(children[0])["gen_ai.usage.input_tokens"] == 100
    assert attributes(collected[0].resource)["service.name"] == "porter"
    assert "private" not in str(collected)


@pytest.mark.parametrize(
    ("variables", "warns"),
    [
        ({}, False),
        ({"OTEL_TRACES_EXPORTER": "console", "OTEL_SDK_DISABLED": "TRUE"}, False),
        ({"OTEL_TRACES_EXPORTER": "none"}, False),
        ({"OTEL_TRACES_EXPORTER": "pigeon"}, True),
    ],
)
def test_it_is_off_unless_asked_for_and_never_stops_a_start(monkeypatch, caplog, variables, warns):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with switch.tracing("pilot") as observer:
        assert observer is None
    assert ("Tracing is off" in caplog.text) == warns
