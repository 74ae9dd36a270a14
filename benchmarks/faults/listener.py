"""Hears each final status on the pilot's `~/events`, through all of its restarts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.node import Node

from benchmarks.faults.evidence import Evidence
from robonix_pilot.bridge.context import ros_context
from robonix_pilot.bridge.spinner import Spinner
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.msg import Event, Status, TaskResult


@contextmanager
def listening(namespace: str, seen: Evidence) -> Iterator[None]:
    states = {getattr(Status, state.name): state.value for state in State}
    errors = {getattr(TaskResult, error.name): error.value for error in ErrorCode}

    def hear(event: Event) -> None:
        if event.kind == Event.FINISHED and event.task_id in seen.jobs:
            status = f"{states[event.result.state]}/{errors[event.result.error_code]}"
            seen.jobs[event.task_id].published.append(status)

    with ros_context([]) as context, Spinner(context, name="listener") as spinner:
        node = Node("listener", namespace=namespace, context=context)
        node.create_subscription(Event, "pilot/events", hear, 1000)
        spinner.add(node)
        yield
