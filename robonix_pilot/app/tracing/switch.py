"""Switches OpenTelemetry on, if its standard variables ask for that. The SDK is an extra."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from robonix_pilot.core.events import Observer

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

log = logging.getLogger(__name__)

FLUSH_S = 3.0  # a collector that is away must not hold up a shutdown


@contextmanager
def tracing(pilot_id: str) -> Iterator[Observer | None]:
    """Whatever is wrong with tracing is a warning: the robot does not depend on it."""
    provider = None
    try:
        if exporters := _exporters():
            provider = _provider(exporters, pilot_id)
    except ImportError as error:
        log.warning("Tracing is off: %s. Install robonix_pilot[otel]", error)
    except ValueError as error:
        log.warning("Tracing is off: %s", error)
    if provider is None:
        yield None
        return

    from robonix_pilot.app.tracing.spans import Spans

    try:
        yield Spans(provider.get_tracer("robonix_pilot"), pilot_id).observe
    finally:
        flush = threading.Thread(target=provider.shutdown, daemon=True)
        flush.start()
        flush.join(FLUSH_S)


def _exporters() -> list[str]:
    """The names of their entry points."""

    def otlp(option: str) -> str:
        names = (f"OTEL_EXPORTER_OTLP_TRACES_{option}", f"OTEL_EXPORTER_OTLP_{option}")
        return next(filter(None, map(os.environ.get, names)), "")

    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return []
    listed = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "none")
    transport = "otlp_proto_grpc" if otlp("PROTOCOL") == "grpc" else "otlp_proto_http"
    names = [name.strip().lower() for name in listed.split(",")]
    return [transport if name == "otlp" else name for name in names if name not in ("", "none")]


def _provider(exporters: list[str], pilot_id: str) -> TracerProvider:
    from importlib.metadata import entry_points

    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    ours = Resource.create({"service.name": "robonix-pilot", "service.instance.id": pilot_id})
    resource = ours.merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    for name in exporters:
        entry = next(iter(entry_points(group="opentelemetry_traces_exporter", name=name)), None)
        if entry is None:
            raise ValueError(f"no exporter {name!r:.40} is installed")
        provider.add_span_processor(BatchSpanProcessor(entry.load()()))
    return provider
