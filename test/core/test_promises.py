"""Random replies, failures, steers, pauses, aborts and crashes, at any pass of the event loop."""

import asyncio
import logging
import os
import random
import sqlite3
from collections import Counter
from contextlib import closing, suppress

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallEnded, CallProgress, CallResult, CallState
from robonix_pilot.core.chat import Fault, ModelError, Purpose
from robonix_pilot.core.hooks import Hook, RefusedError
from robonix_pilot.core.messages import Origin, ToolCall, ToolMessage
from robonix_pilot.core.policy.rules import Limit, Policy, Rule
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.rows import read_message
from robonix_pilot.journal.schema import FILE_NAME
from support.engine import CAPABILITIES, Bench, ScriptedModel, assert_valid, call

SEEDS = int(os.environ.get("ROBONIX_TEST_SEEDS", 60))
TRAITS = {c.description: c.traits for c in CAPABILITIES}
SESSIONS = ("a", "b")
TURN = {"stop_timeout_s": 0.01, "call_timeout_s": 0.02, "max_rounds": 8}
POLICY = Policy([Rule("*", limits={"metres": Limit(max=1)})])


async def passes(count):
    for _ in range(count):
        await asyncio.sleep(0)


def _ignore(future):
    return future.cancelled() or future.exception()


class RandomModel(ScriptedModel):
    def __init__(self, world):
        super().__init__(window=world.rng.choice([1200, 100_000]))
        self.world = world

    def next_reply(self, request):
        rng = self.world.rng
        if request.purpose is not Purpose.PLAN:
            return rng.choice(["A summary.", ModelError("down", Fault.PERMANENT)])
        script = ["Words."]
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3, 5])):
            script += [lambda: passes(rng.randrange(12)), self.random_call()]
        if rng.random() < 0.15:
            script.append(ModelError("broken", rng.choice(list(Fault))))
        return script

    def random_call(self):
        rng = self.world.rng
        if rng.random() < 0.85:
            metres = 9 if rng.random() < 0.05 else rng.random()
            name = rng.choice(list(TRAITS))
            arguments = {"to": str(metres)} if name == "drive" else {"metres": metres}
            return call(name, rng.choice(["", "call_0"]), **arguments)
        odd = [call("ask_user", question="?"), call("job_status"), call("fly")]
        odd += [ToolCall("", "move", '{"metres": NaN}'), ToolCall("", "move", "{")]
        return rng.choice(odd + [call("cancel_job", job_id=job) for job in self.world.moving])


class RandomHook(Hook):
    def __init__(self, rng):
        self.rng = rng

    async def before(self, call):
        await passes(self.rng.randrange(4))
        if self.rng.random() < 0.03:
            raise self.rng.choice([RefusedError("no"), KeyError()])

    async def after(self, call, result):
        await self.before(call)
        return result


class World:
    """The robot, which outlives each pilot, and the judge of what it is sent."""

    def __init__(self, seed, state_dir):
        self.rng = random.Random(seed)
        self.state_dir = state_dir
        self.violations = []
        self.sent, self.moving, self.truth = set(), {}, {}
        self.cancelled, self.approved, self.plans = set(), set(), {}
        self.accepted, self.finals = set(), Counter()
        self.work = []

    def require(self, condition, *what):
        if not condition:
            self.violations.append(what)

    async def boot(self):
        parts = {"policy": POLICY, "hooks": [RandomHook(self.rng)]}
        self.bench = Bench(self.state_dir, RandomModel(self), self, TURN, parts)
        self.bench.pilot.subscribe(self.judge)
        await self.bench.pilot.start()

    async def crash(self):
        """Nothing of this pilot runs or writes again, as after kill -9."""
        self.bench.journal.close()
        others = asyncio.all_tasks() - {asyncio.current_task(), *self.work}
        self.bench.pilot._observers.clear()
        self.bench.pilot._dispatcher.unconfirmed.add = lambda *_: None
        for task in others:
            task.cancel()
        self.check_requests()
        await self.boot()

    async def capabilities(self):
        await passes(self.rng.randrange(3))
        if self.rng.random() < 0.02:
            raise ExecutorError("away")
        return CAPABILITIES

    async def execute(self, batch):
        if self.rng.random() < 0.04:
            raise ExecutorError("refused")
        updates = asyncio.Queue()
        for made in batch.calls:
            self.judge_sending(batch, made)
            self.work.append(asyncio.create_task(self.act(batch, made, updates)))
        for made in batch.calls:
            yield CallProgress(made.call_id, "under way")
            if self.rng.random() < 0.04:
                raise ExecutorError("lost", maybe_sent=True)
            yield await updates.get()

    async def act(self, batch, made, updates):
        obeys, outcome = self.rng.random() < 0.9, CallState.SUCCEEDED
        for _ in range(self.rng.choice([0, 3, 30, 300])):
            await passes(1)
            if obeys and batch.batch_id in self.cancelled:
                outcome = CallState.CANCELLED
                break
        if not obeys:
            await asyncio.sleep(0.015)  # past the stop's deadline
        self.truth[made.call_id] = outcome if self.rng.random() < 0.85 else CallState.FAILED
        self.moving.pop(made.call_id, None)
        updates.put_nowait(CallEnded(made.call_id, CallResult(self.truth[made.call_id], "x " * 80)))

    async def other_motion(self):
        return ""

    async def cancel(self, batch):
        self.cancelled.add(batch.batch_id)
        return all(made.call_id in self.truth for made in batch.calls)

    def judge_sending(self, batch, made):
        traits = TRAITS[made.name]
        self.require(made.arguments.get("metres", 0) <= 1, "past its limit", made)
        self.require(traits.read_only or made.call_id not in self.sent, "sent twice", made)
        self.sent.add(made.call_id)
        for earlier in self.plans.get(made.call_id, ()):
            if earlier.name in TRAITS and not TRAITS[earlier.name].read_only:
                done = self.truth.get(earlier.call_id) is CallState.SUCCEEDED
                self.require(done, "did not wait for", made, earlier)
        if traits.read_only:
            return
        recorded = [entry.batch.batch_id for entry in self.bench.journal.open_batches()]
        self.require(batch.batch_id in recorded and len(batch.calls) == 1, "not recorded", made)
        self.require(not self.bench.pilot.status().unconfirmed, "sent while unconfirmed", made)
        self.require(not traits.destructive or made.call_id in self.approved, "not approved", made)
        self.require(traits.resources not in self.moving.values(), "resource shared", made)
        self.moving[made.call_id] = traits.resources

    def judge(self, event):
        key, body = (event.session_id, event.task_id), event.body
        self.require(not self.finals[key], "an event after the final status", event)
        if isinstance(body, events.Accepted):
            self.accepted.add(key)
        elif isinstance(body, events.Planned):
            calls = [record.call for record in body.calls]
            self.plans |= {made.call_id: calls[:index] for index, made in enumerate(calls)}
        elif isinstance(body, events.Finished):
            self.finals[key] += 1
            self.judge_result(body.result)

    def judge_result(self, result):
        self.require(result.error is not ErrorCode.INTERNAL, result)
        for record in result.calls:
            call_id, state = record.call.call_id, record.state
            self.require(state.final, "no outcome", record)
            if result.state in (State.STOPPED, State.COMPLETED):
                self.require(call_id not in self.moving, "reported as over while moving", record)
            if record.call.name in TRAITS and not TRAITS[record.call.name].read_only:
                if state is CallState.SUCCEEDED:
                    self.require(self.truth.get(call_id) is state, "a false success", record)
                if state in (CallState.NOT_EXECUTED, CallState.REJECTED):
                    self.require(call_id not in self.sent, "was sent after all", record)

    async def meddle(self):
        rng, pilot = self.rng, self.bench.pilot
        weights = {"task": 10, "abort": 3, "decide": 8, "clear": 4, "queue": 4, "crash": 0.5}
        (action,) = rng.choices(list(weights), list(weights.values()))
        if action == "task":
            mode = rng.choice(["steer", "steer", "queue", "replace", "reject"])
            self.bench.submit(
                task_id=str(rng.random()),
                session=rng.choice(SESSIONS),
                when_busy=mode,
                priority=rng.choice([0, 0, 0, 1, 2, -1]),
                compact=rng.random() < 0.05,
            )
        elif action == "abort":
            pilot.abort(rng.choice(["", *SESSIONS, *self.moving]))
        elif action == "decide":
            for task in pilot.status().tasks:
                if task.waiting_call:
                    call_id, allow = task.waiting_call.call.call_id, rng.random() < 0.8
                    if pilot.approve(call_id, allow=allow) and allow:
                        self.approved.add(call_id)
        elif action == "queue" and (entries := pilot.queue.entries()):
            one, other = (pilot.queue.find(rng.choice(entries).task_id) for _ in range(2))
            with suppress(RefusedError):
                if rng.random() < 0.3:
                    asyncio.ensure_future(pilot.queue.pause(one)).add_done_callback(_ignore)
                    await passes(1)
                elif rng.random() < 0.3:
                    pilot.queue.move_before(one, other)
                else:
                    pilot.queue.resume_all()
        elif action == "clear" and not self.moving:
            pilot.clear_stop()
        elif action == "crash":
            await self.crash()

    def check_requests(self):
        for request in self.bench.model.requests:
            assert_valid(request.messages)


def stored_messages(state_dir):
    """Each call's messages, compacted ones included. A later edit of one is left out."""
    with closing(sqlite3.connect(state_dir / FILE_NAME)) as db:
        rows = db.execute("SELECT body FROM messages ORDER BY id").fetchall()
        messages = [read_message(db, body) for (body,) in rows]
    first = {}

    def is_no_edit(message):
        calls = tuple(call.call_id for call in getattr(message, "calls", ()))
        key = type(message), calls or getattr(message, "call_id", "")
        return first.setdefault(key, message) == message

    return list(filter(is_no_edit, messages))


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_the_promises_hold(tmp_path, caplog, seed):
    world = World(seed, tmp_path)
    await world.boot()
    for _ in range(40):
        await world.meddle()
        await passes(world.rng.choice([0, 1, 2, 3, 5, 8, 13, 21, 55, 144]) + world.rng.randrange(3))
    for target in ("", *SESSIONS):  # a stop of its session ends what is held, too
        await world.bench.pilot.abort(target)
    await world.bench.pilot.close()

    assert world.violations == []
    assert not [r for r in caplog.records if r.exc_info and r.levelno >= logging.ERROR]
    assert world.accepted and {world.finals[key] for key in world.accepted} == {1}
    world.check_requests()
    for session in SESSIONS:
        assert_valid(world.bench.history(session))
    world.bench.journal.close()

    messages = stored_messages(tmp_path)
    made = [c.call_id for message in messages for c in getattr(message, "calls", ())]
    results = [message for message in messages if isinstance(message, ToolMessage)]
    assert sorted(made) == sorted(result.call_id for result in results)
    later = Counter(m.call_id for m in messages if getattr(m, "origin", None) is Origin.OUTCOME)
    for result in results:
        assert later[result.call_id] == (result.outcome is CallState.PENDING)
    assert {i for i in world.sent if i in world.truth and i in world.plans} <= {*made, *later}
    with read_journal(tmp_path) as journal:
        assert all(task.finished for task in journal.tasks())
