"""One thread that spins ROS nodes, and the ways between it and the asyncio loop."""

from __future__ import annotations

import asyncio
import concurrent.futures
import logging
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future

from robonix_pilot.core.waits import hand_over, settle

T = TypeVar("T")
log = logging.getLogger(__name__)

JOIN_TIMEOUT_S = 5.0


class Spinner:
    """Make it inside the running loop. Several may share a context.

    The executor is single-threaded because rclpy's multi-threaded one burns a core and delays
    small messages under fast topics. So no callback may block: each only hands work over.
    """

    def __init__(self, context: Context, name: str = "ros") -> None:
        self._loop = asyncio.get_running_loop()
        self._context = context
        self._executor = SingleThreadedExecutor(context=context)
        self._posted: deque[Callable[[], object]] = deque()
        self._serving: set[concurrent.futures.Future[Any]] = set()
        self._closing = False
        self._spinning = True
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._spin, name=name, daemon=True)
        self._thread.start()

    def __enter__(self) -> Spinner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, node: Node) -> None:
        """Spin a node until `close`, which destroys it."""
        self._executor.add_node(node)

    def post(self, function: Callable[..., object], *arguments: object) -> bool:
        """Run a function on the spin thread, in order, from any thread. False once closed."""
        with self._lock:
            if self._closing:
                return False
            self._posted.append(partial(function, *arguments))
            # Some rclpy versions run tasks newest first, so each task takes the oldest entry.
            self._executor.create_task(self._run_oldest)
        return True

    def call(self, function: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        """Like `post`, with the result. The function runs even if the future is cancelled."""
        future: asyncio.Future[T] = self._loop.create_future()

        def run() -> None:
            try:
                self.to_loop(settle, future, function(*arguments), None)
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                self.to_loop(settle, future, None, error)

        if not self.post(run):
            future.set_exception(RuntimeError("ROS has been shut down"))
        return future

    async def poll(self) -> None:
        """Return once the executor has looked at each entity, and run the callbacks that were due.

        A pass of the executor runs its tasks, waits, and then serves what is ready. So one whole
        pass lies between two tasks of which the second is made when the first has run.
        """
        for _ in range(2):
            await self.call(lambda: None)

    def to_loop(self, function: Callable[..., object], *arguments: object) -> None:
        """Run a function on the asyncio loop, from a ROS callback."""
        hand_over(self._loop, function, *arguments)

    def serve(
        self, handler: Callable[..., Coroutine[Any, Any, T]]
    ) -> Callable[..., Coroutine[Any, Any, T]]:
        """Make a service callback of a coroutine function, which then runs on the loop.

        Give the service a reentrant callback group, or its node hears nothing else meanwhile.
        The function starts one pass of the loop late, so a later `to_loop` can overtake it.
        """

        async def callback(*arguments: object) -> T:
            answered = Future(executor=self._executor)
            work = asyncio.run_coroutine_threadsafe(handler(*arguments), self._loop)
            self._serving.add(work)
            work.add_done_callback(lambda _: self.post(self._resume, answered))
            await answered
            self._serving.discard(work)
            return work.result()

        return callback

    async def served(self, timeout_s: float) -> None:
        """Wait until what `serve` has begun is answered. Call it before `close`."""
        if serving := [asyncio.wrap_future(work) for work in self._serving.copy()]:
            await asyncio.wait(serving, timeout=timeout_s)
            # One pass of the executor resumes the callbacks; an action's result takes another.
            for _ in range(3):
                await self.call(lambda: None)

    def close(self) -> None:
        """Run what was posted, end the thread and destroy the nodes."""
        if not self.post(self._end):
            return
        with self._lock:
            self._closing = True
        self._thread.join(JOIN_TIMEOUT_S)
        nodes = self._executor.get_nodes()
        self._executor.shutdown(0)
        for node in nodes:
            node.destroy_node()

    def _resume(self, answered: Future) -> None:
        answered.set_result(None)
        self._executor.wake()  # Kilted has already polled the waiting callback in this pass

    def _run_oldest(self) -> None:
        self._posted.popleft()()

    def _end(self) -> None:
        self._spinning = False

    def _spin(self) -> None:
        while (self._spinning or self._posted) and self._context.ok():
            try:
                self._executor.spin_once()
            except Exception:
                # One bad message must not leave the node deaf to the next abort.
                if self._context.ok():
                    log.exception("A ROS callback failed")


class NeverSpun(CallbackGroup):  # type: ignore[misc]
    """Keeps an entity out of the wait set of the executor that spins its node."""

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass
