"""Send Python's log records to the ROS log, and so to /rosout."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation


class _RosHandler(logging.Handler):
    """Calls `rclpy.impl`, because rclpy's public logger walks the stack for each line.

    A line costs the loop 0.03 ms of CPU this way, and 0.6 ms that way (measured on Jazzy). That
    logger would also name this file as every line's source.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def emit(self, record: logging.LogRecord) -> None:
        severity = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)  # as in ROS
        try:
            text = self.format(record).replace("\0", " ").encode(errors="replace").decode()
            source = (record.funcName or "", record.pathname, record.lineno)
            rclpy_implementation.rclpy_logging_rcutils_log(severity, self._name, text, *source)
        except Exception:  # noqa: BLE001 - logging's contract: a handler never raises
            self.handleError(record)


@contextmanager
def log_to_ros(logger: Any) -> Iterator[None]:
    """Put a node's logger in place of the root's handlers, whose filters it takes over."""
    root = logging.getLogger()
    handler = _RosHandler(logger.name)
    handler.filters = [kept for replaced in root.handlers for kept in replaced.filters]
    before, root.handlers = root.handlers, [handler]
    try:
        yield
    finally:
        root.handlers = before
