"""One operator's exchange with a running pilot: what `ask` and `chat` do with a line."""

from __future__ import annotations

import asyncio
import signal
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.client import AsyncClient, PilotError, PilotUnreachableError
from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.tasks import State, StopReport, TaskResult, Wait
from robonix_pilot.ui.terminal.ending import Exit, exit_for, exit_for_stop
from robonix_pilot.ui.terminal.output import EventPrinter
from robonix_pilot.ui.wording import signature

ID_CHARS = 4  # of a call's id: enough that a line typed ahead cannot approve a call unseen


@dataclass(eq=False)
class _Sent:
    """One task or decision of ours."""

    request: Mapping[str, Any]  # the arguments of the client's `submit`, or of its `approve`
    is_decision: bool = False
    heard: asyncio.Event = field(default_factory=asyncio.Event)
    admission: events.Admission | None = None
    shown: bool = True  # false if another task of ours already shows its turn
    running: bool = False


class Conversation:
    """`on_wait` is told when the pilot starts or ceases to wait for the operator."""

    def __init__(
        self,
        client: AsyncClient,
        printer: EventPrinter,
        session_id: str,
        on_wait: Callable[[events.StatusChanged | None], None],
    ) -> None:
        self.status = Exit.SUCCEEDED  # of whatever ended last
        self.result: TaskResult | None = None  # of the last turn
        self.waiting: events.StatusChanged | None = None
        self._client, self._printer, self._session_id = client, printer, session_id
        self._on_wait = on_wait
        self._open: list[_Sent] = []
        self._work: set[asyncio.Task[None]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def submit(self, **task: Any) -> None:
        """Start a task, steer the running one or answer its question."""
        self._send(_Sent({"task_id": str(uuid.uuid4()), **task}))

    def take(self, line: str) -> None:
        """A typed line: something to say, or a command."""
        match line.split(maxsplit=1):
            case []:
                pass
            case ["/stop", *_]:
                self.stop()
            case ["/approve" | "/refuse" as command, *rest]:
                self._decide(command[1:], "".join(rest).strip())
            case [word, *_] if word.startswith("/"):
                self._note("not sent. The commands are /approve ID, /refuse [REASON] and /stop")
            case _:
                self.submit(text=line.strip())

    def stop(self) -> None:
        """Stop everything that the pilot runs, and say whether that was confirmed."""
        self._spawn(self._stop("the robot", self._client.stop, set(self._work)))

    def withdraw(self) -> None:
        """Stop only the tasks that were sent from here. The rest of the queue goes on."""
        ids = [sent.request["task_id"] for sent in self._open if not sent.is_decision]

        async def stop_own() -> StopReport:
            stops = (self._client.stop(one, session_id=self._session_id) for one in ids)
            reports = await asyncio.gather(*stops)
            return min(reports, key=lambda report: report.confirmed)

        if ids:
            self._spawn(self._stop("the task", stop_own, set(self._work)))

    async def settled(self) -> None:
        while self._work:
            await asyncio.wait(self._work)

    def _decide(self, decision: str, given: str) -> None:
        waiting = self.waiting
        if not (waiting and waiting.call and waiting.waiting_for is Wait.APPROVAL):
            self._note("no call waits for approval")
            return
        call = waiting.call.call
        if decision == "refuse":
            self._printer.line("you", f"refuse {signature(call)}", "bold cyan", "bold")
            self._send(
                _Sent({"call_id": call.call_id, "allow": False, "reason": given}, is_decision=True)
            )
        elif len(given) >= ID_CHARS and call.call_id.startswith(given):
            self._printer.line("you", f"approve {signature(call)}", "bold cyan", "bold")
            self._send(_Sent({"call_id": call.call_id}, is_decision=True))
        else:
            self._note(f"to allow {signature(call)}, type /approve {call.call_id[:ID_CHARS]}")

    def _send(self, sent: _Sent) -> None:
        before = self._open[-1] if self._open else None
        self._open.append(sent)
        self._spawn(self._follow(sent, before))

    async def _follow(self, sent: _Sent, before: _Sent | None) -> None:
        try:
            if before:
                await before.heard.wait()  # lines arrive in the order in which they were typed
            if sent.is_decision:
                await self._approve(sent)
                return
            async for event in self._client.submit(session_id=self._session_id, **sent.request):
                sent.heard.set()
                self._show(sent, event.body)
        except PilotError as error:
            if sent.shown:
                doubt = ". How the task ends is not known" if sent.heard.is_set() else ""
                self._printer.close()
                self._printer.line("FAILED", f"{error}{doubt}", "bold red")
                self._set_waiting(None)
                lost = isinstance(error, PilotUnreachableError)
                self.status = Exit.UNREACHABLE if lost else Exit.FAILED
        finally:
            sent.heard.set()
            self._open.remove(sent)

    async def _approve(self, sent: _Sent) -> None:
        decision = await self._client.approve(**sent.request)
        if decision.stop:  # the reason was a stop phrase
            self.status = exit_for_stop(decision.stop)
            self._report_stop(decision.stop)
        elif not decision.taken:
            self.status = Exit.FAILED
            self._printer.line("FAILED", decision.message, "bold red")

    def _show(self, sent: _Sent, body: events.Body) -> None:
        if isinstance(body, events.Accepted):
            sent.admission = body.admission
            if body.admission is events.Admission.JOINED:
                sent.shown = not any(other.running and other.shown for other in self._open)
            sent.running = body.admission in (events.Admission.STARTED, events.Admission.JOINED)
            self._printer.show(body)
        elif isinstance(body, events.Finished):
            self._finished(sent, body)
        elif sent.shown:
            sent.running = True
            self._printer.show(body)
            self._track_waiting(body)

    def _finished(self, sent: _Sent, body: events.Finished) -> None:
        sent.running = False
        if not sent.shown:
            return
        self.result, self.status = body.result, exit_for(body.result)
        if sent.admission is events.Admission.CONTROL:  # the line was a stop phrase
            self._report_stop(StopReport(body.result.succeeded, body.result.message))
            return
        self._printer.show(body)
        if not any(other.running and other.shown for other in self._open):
            self._set_waiting(None)

    def _track_waiting(self, body: events.Body) -> None:
        if isinstance(body, events.StatusChanged):
            self._set_waiting(body if body.state is State.WAITING_INPUT else None)
        elif isinstance(body, events.CallChanged) and self.waiting and self.waiting.call:
            same = body.record.call.call_id == self.waiting.call.call.call_id
            if same and body.record.state is not CallState.WAITING:
                self._set_waiting(None)

    def _set_waiting(self, status: events.StatusChanged | None) -> None:
        if status is not self.waiting:
            self.waiting = status
            self._on_wait(status)

    async def _stop(
        self,
        what: str,
        send: Callable[[], Awaitable[StopReport]],
        earlier: set[asyncio.Task[None]],
    ) -> None:
        self._printer.line("stop", f"stopping {what}", "bold yellow")
        unheard = [sent for sent in self._open if not sent.heard.is_set()]
        try:
            report = await send()
            if unheard:  # the stop may have overtaken them
                await unheard[-1].heard.wait()
                report = await send()
        except PilotError as error:
            self._printer.line("DANGER", f"the stop was NOT confirmed: {error}", "bold red")
            status = Exit.STOP_UNCONFIRMED
        else:
            status = exit_for_stop(report)
            if earlier:
                await asyncio.wait(earlier)  # so that the verdict is the last line
            self._report_stop(report)
        if earlier:
            await asyncio.wait(earlier)
        self.status = status

    def _report_stop(self, report: StopReport) -> None:
        if report.confirmed:
            self._printer.line("stop", f"confirmed: {report.message}", "bold green")
            return
        advice = "See that the robot has stopped, then run: robonix-pilot stop --clear"
        text = f"the stop was NOT confirmed ({report.message})\n{advice}"
        self._printer.line("DANGER", text, "bold red")

    def _note(self, text: str) -> None:
        self._printer.line("note", text, "yellow")

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.ensure_future(work)
        self._work.add(task)
        task.add_done_callback(self._work.discard)


def how_to_reply(waiting: events.StatusChanged) -> str:
    if waiting.call and waiting.waiting_for is Wait.APPROVAL:
        return f"type /approve {waiting.call.call.call_id[:ID_CHARS]} or /refuse [REASON]"
    return "type your answer"


def on_signals(handler: Callable[[int], None]) -> None:
    """Ctrl-C, `kill` and a terminal that closes, until the loop ends."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            asyncio.get_running_loop().add_signal_handler(number, handler, number)
