"""Send Python's log records to the ROS log, and so to /rosout."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.impl.rcutils_logger import RcutilsLogger


class _RosHandler(logging.Handler):
    """Goes under rclpy's logger, which walks the stack for each line, would name this file as its
    source, and raises if one source line logs at two severities.
    """

    def __init__(self, logger: RcutilsLogger) -> None:
        super().__init__()
        self._name = logger.name

    def emit(self, record: logging.LogRecord) -> None:
        severity = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.CRITICAL)  # as in ROS
        try:
            text = self.format(record).replace("\0", " ").encode(errors="replace").decode()
            source = (record.funcName or "", record.pathname, record.lineno)
            rclpy_implementation.rclpy_logging_rcutils_log(severity, self._name, text, *source)
        except Exception:  # noqa: BLE001 - logging's contract: a handler never raises
            self.handleError(record)


@contextmanager
def log_to_ros(logger: RcutilsLogger) -> Iterator[None]:
    """Put a node's logger in place of the root's handlers, whose filters it takes over."""
    root = logging.getLogger()
    handler = _RosHandler(logger)
    handler.filters = [kept for replaced in root.handlers for kept in replaced.filters]
    before, root.handlers = root.handlers, [handler]
    try:
        yield
    finally:
        root.handlers = before
