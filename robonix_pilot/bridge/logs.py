"""Send Python's log records to the ROS log, and so to /rosout."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.impl.rcutils_logger import RcutilsLogger


class _RosHandler(logging.Handler):
    def __init__(self, logger: RcutilsLogger) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record).replace("\0", " ").encode(errors="replace").decode()
            # rclpy raises if one line of source logs at two severities.
            if record.levelno >= logging.ERROR:
                self._logger.error(text)
            elif record.levelno >= logging.WARNING:
                self._logger.warning(text)
            elif record.levelno >= logging.INFO:
                self._logger.info(text)
            else:
                self._logger.debug(text)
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
