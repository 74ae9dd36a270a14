"""What an operator can tell one pilot. Each command is answered, if only by its deadline."""

from __future__ import annotations

import enum
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from robonix_pilot.action import RunTask
from robonix_pilot.core.tasks import State
from robonix_pilot.msg import Task, TaskResult
from robonix_pilot.srv import Approve
from robonix_pilot.ui.wording import STATES, STOP_NOT_ANSWERED

REACH_S = 3.0  # a command that is not sent by then is dropped, and cannot move the robot later
ANSWER_S = 15.0
REPEAT_STOP_S = 2.0

_REFUSALS = range(TaskResult.INVALID_TASK, TaskResult.ABORTED)


class CommandKind(enum.Enum):
    STOP = "stop"
    CLEAR = "confirmation"
    DECISION = "decision"
    TASK = "task"


class CommandOutcome(enum.Enum):
    DONE = enum.auto()
    FAILED = enum.auto()  # the pilot said so
    UNSENT = enum.auto()
    UNANSWERED = enum.auto()  # the pilot may yet act on it


@dataclass(frozen=True)
class Answer:
    kind: CommandKind
    outcome: CommandOutcome
    message: str = ""
    text: str = ""  # of a new task, so that it need not be typed again

    def words(self) -> str:
        message, at = self.message.rstrip("."), time.strftime("%H:%M:%S")
        if self.outcome is CommandOutcome.DONE:
            if self.kind is CommandKind.STOP:
                return f"Stop confirmed at {at}{'' if message == 'stopped' else f': {message}'}."
            return f"{message[:1].upper()}{message[1:]}."
        cause = {
            CommandOutcome.UNSENT: "the pilot cannot be reached",
            CommandOutcome.UNANSWERED: "the pilot did not answer",
        }.get(self.outcome, message)
        if self.kind is CommandKind.STOP:
            is_open = self.outcome in (CommandOutcome.UNSENT, CommandOutcome.UNANSWERED)
            label = STOP_NOT_ANSWERED if is_open else STATES[State.STOP_UNCONFIRMED]
            return f"{label.words} at {at}: {cause}. If the robot moves, use its emergency stop."
        if self.outcome is CommandOutcome.UNANSWERED:
            return f"The pilot did not answer, but may yet act on your {self.kind.value}."
        return f"Your {self.kind.value} was not taken: {cause}."


@dataclass(eq=False)
class _SentCommand:
    kind: CommandKind
    ready: Callable[[], bool]
    send: Callable[[], Future]
    read: Callable[[Any], None]
    text: str = ""
    given: float = field(default_factory=time.monotonic)
    sent: float | None = None  # when it was last
    overdue: bool = False  # and the operator has been told
    early: Future | None = None  # a stop's answer, while a repeat of it is still on its way


class CommandSender:
    """Use it only on the thread that spins the node."""

    def __init__(self, node: Node, pilot: str, tell: Callable[[Answer], None]) -> None:
        self._tell = tell
        self._stop = node.create_client(Trigger, f"{pilot}/stop")
        self._clear = node.create_client(Trigger, f"{pilot}/clear_stop")
        self._approve = node.create_client(Approve, f"{pilot}/approve")
        self._tasks = ActionClient(node, RunTask, f"{pilot}/run_task")
        self._open: list[_SentCommand] = []
        self._stops = 0

    def stop(self) -> None:
        self._stops += 1
        # Nothing from before a stop may be sent after it, and this stop stands in for the last.
        self._open = [one for one in self._open if one.sent and one.kind is not CommandKind.STOP]
        self._call(CommandKind.STOP, self._stop, Trigger.Request())

    def withdraw_stop(self) -> None:
        """A stop is otherwise repeated until it is answered."""
        self._open = [one for one in self._open if one.kind is not CommandKind.STOP]

    def clear_stop(self) -> None:
        self._call(CommandKind.CLEAR, self._clear, Trigger.Request())

    def decide(self, call_id: str, allow: bool, reason: str) -> None:
        request = Approve.Request(call_id=call_id, allow=allow, reason=reason)
        self._call(CommandKind.DECISION, self._approve, request)

    def run(self, text: str, session_id: str = "", turn_id: str = "") -> None:
        """With `turn_id`, the text is for that turn and no other."""
        task = Task(text=text, session_id=session_id)
        if turn_id:
            options = {"expected_turn_id": turn_id, "strict_expected_turn": True}
            task.context_json = json.dumps(options)
            text = ""  # sent again, it would be a new task
        send = partial(self._tasks.send_goal_async, RunTask.Goal(task=task))
        read = partial(self._accepted, text, self._stops)
        self._begin(_SentCommand(CommandKind.TASK, self._tasks.server_is_ready, send, read, text))

    def poll(self, *, silent: bool = False) -> None:
        """Send what waited for discovery, repeat a stop, and report what is overdue."""
        now = time.monotonic()
        for request in list(self._open):
            age = now - request.given
            if age > (ANSWER_S if request.sent and not silent else REACH_S):
                self._report_overdue(request)
                if request.kind is not CommandKind.STOP:
                    self._open.remove(request)
                    continue
            # The pilot that was sent a stop may have restarted, or have been unmatched by DDS.
            is_due = request.sent is None or (
                request.kind is CommandKind.STOP and now - request.sent > REPEAT_STOP_S
            )
            if is_due and request.early:
                self._answered(request, request.sent, request.early)
            elif is_due and request.ready():
                request.sent = now
                request.send().add_done_callback(partial(self._answered, request, now))

    def close(self) -> None:
        self._tasks.destroy()

    def _call(self, kind: CommandKind, client: Any, request: object) -> None:
        def read(response: Any) -> None:
            outcome = CommandOutcome.DONE if response.success else CommandOutcome.FAILED
            self._tell(Answer(kind, outcome, response.message))

        send = partial(client.call_async, request)
        self._begin(_SentCommand(kind, client.service_is_ready, send, read))

    def _begin(self, request: _SentCommand) -> None:
        self._open.append(request)
        self.poll()

    def _answered(self, request: _SentCommand, sent: float | None, answer: Future) -> None:
        if sent != request.sent:  # the repeat would end a task that the operator gave now
            request.early = answer
            return
        if request in self._open:  # if not, it is late, and corrects what was reported
            self._open.remove(request)
        elif request.kind is CommandKind.STOP:
            return  # it was answered already, withdrawn, or followed by another
        request.read(answer.result())

    def _report_overdue(self, request: _SentCommand) -> None:
        if not request.overdue:
            request.overdue = True
            outcome = CommandOutcome.UNANSWERED if request.sent else CommandOutcome.UNSENT
            self._tell(Answer(request.kind, outcome, text=request.text))

    def _accepted(self, text: str, stops_before: int, goal: Any) -> None:
        if self._stops != stops_before:
            goal.cancel_goal_async()  # the stop may have overtaken it on the way
        goal.get_result_async().add_done_callback(partial(self._ended, text))

    def _ended(self, text: str, answer: Future) -> None:
        """The status tells how a turn ends, but not what became of a task that had none."""
        result = answer.result().result
        if result.error_code in _REFUSALS:
            self._tell(Answer(CommandKind.TASK, CommandOutcome.FAILED, result.message, text))
        elif result.error_code == TaskResult.NONE and result.message:  # such as a typed "stop"
            self._tell(Answer(CommandKind.TASK, CommandOutcome.DONE, result.message))
