"""Servers that behave as each generation of Robonix is documented to, faults included.

They are written from Robonix's sources and share only the message definitions with the client.
"""

import asyncio
import contextlib
import json
import uuid

import grpc

from robonix_pilot.core.calls import Batch, Call, CallEnded
from robonix_pilot.executor.atlas import Atlas
from robonix_pilot.executor.atlas.registry import Provider, Registry
from robonix_pilot.robonix.constants import CONTROL_PLAN, EXECUTE, EXECUTOR, Kind, Lifecycle
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.schema import Generation, Method, Service, schema
from robonix_pilot.rpc.server import Server
from robonix_pilot.settings.wire import WireSettings

NAVIGATE = "robonix/service/navigation/navigate"
B_LAYOUT = ("action", "plan_id", "op_id", "when", "wait_ms")
TOKEN_LAYOUT = ("session_token", "action", "plan_id", "wait_ms")
GENERATIONS = ["a", "a2", "b", "c"]


async def until(condition, timeout=20):
    async def look():
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    await asyncio.wait_for(look(), timeout)


def batch_of(*contract_ids, provider="robot", token="", **arguments):
    calls = tuple(
        Call(
            uuid.uuid4().hex, contract.rpartition("/")[2], provider, contract, json.dumps(arguments)
        )
        for contract in contract_ids
    )
    return Batch(uuid.uuid4().hex, "session", 0, calls, token)


async def results_of(executor, batch):
    await executor.capabilities()
    ended = {i.call_id: i.result async for i in executor.execute(batch) if isinstance(i, CallEnded)}
    return [ended[call.call_id] for call in batch.calls]


class Navigation:
    """A provider whose goals go on after `navigate` has answered.

    Like Robonix's own, it raises for a goal that it refuses and for a run that it does not know.
    """

    def __init__(self, robonix):
        self.state, self.obeys, self.answers, self.cancels = "", True, True, []
        self.refusal = ""  # why it takes no goal
        self.raises = True  # or it answers `accepted: false` and `known: false`
        self.moving, self.followed = asyncio.Event(), asyncio.Event()
        self._key = "run_id" if robonix.modern else "goal_id"
        parent = NAVIGATE if robonix.modern else NAVIGATE.rpartition("/")[0]
        by_id = {"type": "object", "properties": {self._key: {"type": "string"}}}
        robonix.offer(NAVIGATE, self._navigate)
        robonix.offer(f"{parent}/status", self._status, by_id)
        robonix.offer(f"{parent}/cancel", self._cancel, by_id)

    async def _navigate(self, _arguments):
        if self.refusal:
            return self._refuse({"accepted": False, self._key: "", "detail": self.refusal})
        self.state = "RUNNING"
        self.moving.set()
        return {"accepted": True, self._key: "goal-7"}

    async def _status(self, arguments):
        if not self.answers:
            raise RuntimeError("the provider is away")
        if not self._knows(arguments):
            return self._refuse({"known": False, "state": "FAILED", "detail": "unknown run_id"})
        if arguments.get(self._key):
            self.followed.set()
        if self._key == "run_id":
            return {"known": True, "state": self.state, "detail": ""}
        return {"known": True, "status": self.state.lower(), "terminal": self.state != "RUNNING"}

    async def _cancel(self, arguments):
        self.cancels.append(arguments[self._key])
        if not self._knows(arguments):
            return self._refuse({"accepted": False, "detail": "unknown run_id"})
        if self.state != "RUNNING":
            return self._refuse({"accepted": False, "detail": "run is already over"})
        if self.obeys:
            self.state = "CANCELED"
        return {"accepted": True}

    def _knows(self, arguments):
        return bool(self.state) and arguments.get(self._key, "") in ("", "goal-7")

    def _refuse(self, reply):
        if self.raises:
            raise RuntimeError(reply["detail"])
        return reply


class Robonix:
    """An atlas, an executor of one generation, and the provider `robot`."""

    def __init__(self, generation, access=None):
        self.generation = Generation(generation)
        self.modern = generation in ("b", "c")
        self.access = access or Access()
        self.layout = TOKEN_LAYOUT if generation == "c" else B_LAYOUT
        self.publishes_layout = True
        self.login = ""  # the session token that the executor requires
        self.ended_sessions = ()  # these are refused even where no login is required
        self.contracts = []
        self.plans, self.controls, self.called = [], [], []
        self.arrived = False
        self.accepting = asyncio.Event()
        self.accepting.set()
        self.address = "127.0.0.1:0"
        self._pb = schema(self.generation)
        self._tools, self._active, self._tasks, self._executors = {}, {}, set(), []

    async def start_atlas(self):
        self.registry = Registry()
        self._atlas_server = server = Server(self.address, self.access)
        atlas = schema().services["Atlas"]
        server.add(atlas, QueryContract=self._query_contract, ListContracts=self._list_contracts)
        self._atlas = Atlas(server, self.registry)
        self.address = server.address
        self.registry.register(Provider("robot", Kind.PRIMITIVE, "robonix"))
        self.registry.set_state("robot", Lifecycle.ACTIVE)
        await server.start()

    async def stop_atlas(self):
        self._atlas.close()
        await self._atlas_server.close(0)

    async def start_executor(self):
        server = Server("127.0.0.1:0", self.access)
        services = self._pb.services
        execute = services["RobonixSystemExecutor" + ("Execute" if self.modern else "")]
        server.add(execute, Execute=self._execute)
        self.registry.register(Provider("executor", Kind.SERVICE, EXECUTOR))
        contract = EXECUTE if self.modern else EXECUTOR
        self.registry.declare("executor", Offer.grpc(contract, server.address, execute))
        if self.modern:
            control = services["RobonixSystemExecutorControlPlan"]
            raw = Method("", _Strings, None, streams=False)
            server.add(Service(control.name, {"ControlPlan": raw}), ControlPlan=self._control)
            server.add(services["RobonixSystemExecutorListActivePlans"], ListActivePlans=self._list)
            self.registry.declare("executor", Offer.grpc(CONTROL_PLAN, server.address, control))
        self._executors.append(server)
        await server.start()
        return server.address

    async def stop_executor(self):
        for task in self._tasks:
            task.cancel()
        self._active.clear()
        while self._executors:
            await self._executors.pop().close(0)

    def offer(self, contract_id, tool=None, input_schema=None, description="Does it."):
        """`tool` is an async function of the arguments, or the reply itself."""
        self._tools[contract_id] = tool
        text = input_schema if isinstance(input_schema, str) else json.dumps(input_schema or {})
        self.registry.declare(
            "robot", Offer.mcp(contract_id, "http://robot/mcp/", description, text)
        )

    async def _query_contract(self, request, _context):
        if request.contract_id != CONTROL_PLAN or not self.publishes_layout:
            return schema().QueryContractResponse(found=False)
        fields = [{"name": name} for name in self.layout]
        return schema().QueryContractResponse(found=True, contract={"srv_request_fields": fields})

    async def _list_contracts(self, _request, _context):
        return schema().ListContractsResponse(contracts=self.contracts)

    async def _execute(self, plan, context):
        if not any(n.call.contract_id.endswith("/status") for n in getattr(plan, "nodes", ())):
            self.arrived = True
            await self.accepting.wait()
        await self._authenticate(getattr(plan, "auth_session_token", ""), context)
        if self.generation is not Generation.A and not self._valid(plan):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "invalid plan")
        self.plans.append(plan)
        events = asyncio.Queue()
        run = self._run_modern if self.modern else self._run_early
        task = asyncio.create_task(run(plan, events.put_nowait))  # closing the stream stops nothing
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        while (event := await events.get()).event_kind != 2:
            yield event
        yield event

    async def _authenticate(self, token, context):
        if token in self.ended_sessions or (self.login and token != self.login):
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, f"'{token}' is no session")

    def _valid(self, plan):
        calls = [node.call for node in plan.nodes if node.node_kind == 2]
        if not (plan.nodes and all(c.call_id and c.provider_id and c.contract_id for c in calls)):
            return False
        return not self.modern or (
            all(node.op_id and node.description for node in plan.nodes)
            and len({node.op_id for node in plan.nodes}) == len(plan.nodes)
        )

    async def _call(self, contract_id, arguments):
        self.called.append((contract_id, arguments))
        try:
            tool = self._tools[contract_id]
            reply = await tool(arguments) if callable(tool) else tool
        except (RuntimeError, KeyError) as error:
            return {"success": False, "error": str(error)}
        return {"success": True, "output": reply if isinstance(reply, str) else json.dumps(reply)}

    async def _run_early(self, plan, send):
        event = self._pb.CapabilityCallEvent
        flat = self.generation is Generation.A
        for call in plan.calls if flat else [n.call for n in plan.nodes if n.node_kind == 2]:
            send(event(event_kind=0, started={"call_id": call.call_id}))
            result = await self._call(call.contract_id, json.loads(call.args_json))
            send(event(event_kind=1, result={"call_id": call.call_id, **result}))
        send(event(event_kind=2, complete={"plan_id": plan.plan_id}))

    async def _run_modern(self, plan, send):
        event = self._pb.RtdlEvent
        cancelled, done = self._active[plan.plan_id] = asyncio.Event(), asyncio.Event()
        send(event(event_kind=0, plan_started={"plan_id": plan.plan_id}))

        async def run(index):
            node, state = plan.nodes[index], {"state": 2}
            if node.node_kind == 2:
                number, result = await self._run_leaf(node.call, cancelled)
                state = {"state": number, "leaf_result": {"call_id": node.call.call_id, **result}}
            await asyncio.gather(*map(run, node.children))
            send(event(event_kind=1, node_state={"node_index": index, **state}))

        await run(plan.root_index)
        self._active.pop(plan.plan_id, None)
        done.set()
        send(event(event_kind=2, plan_complete={"plan_id": plan.plan_id}))

    async def _run_leaf(self, call, cancelled):
        result = await self._call(call.contract_id, json.loads(call.args_json))
        if not result["success"] or f"{call.contract_id}/status" not in self._tools:
            return (2 if result["success"] else 3), result
        run = {"run_id": json.loads(result["output"]).get("run_id", "")}
        while not cancelled.is_set():
            result = await self._call(f"{call.contract_id}/status", run)
            if not result["success"]:
                return 3, result
            state = json.loads(result["output"])["state"]
            if state != "RUNNING":
                number = {"SUCCEEDED": 2, "FAILED": 3, "CANCELED": 4}[state]
                return number, result if number == 2 else {"error": state.lower()}
            await asyncio.sleep(0.01)
        await self._call(f"{call.contract_id}/cancel", run)
        return 4, {"error": "plan was cancelled"}  # without waiting for the provider

    async def _control(self, strings, context):
        request = {name: strings.get(number, "") for number, name in enumerate(self.layout, 1)}
        self.controls.append(request)
        reply = self._pb.ControlPlan_Response
        await self._authenticate(request.get("session_token", ""), context)
        if request.get("action") != "cancel":
            return reply(success=False, error="unknown action")
        if plan := self._active.get(request["plan_id"]):
            plan[0].set()
            try:
                await asyncio.wait_for(plan[1].wait(), 0.3)
            except asyncio.TimeoutError:
                return reply(success=True, completed=False)
        return reply(success=True, completed=True)  # for a plan that it never saw, too

    async def _list(self, _request, _context):
        plans = json.dumps({"plans": [{"plan_id": plan_id} for plan_id in self._active]})
        return self._pb.ListActivePlans_Response(success=True, plans_json=plans)


class _Strings:
    """Reads a message of short strings by field number, knowing no layout."""

    @staticmethod
    def FromString(data):  # noqa: N802
        fields = {}
        while data:
            assert data[0] & 7 == 2
            fields[data[0] >> 3], data = data[2 : 2 + data[1]].decode(), data[2 + data[1] :]
        return fields


class Relay:
    """A TCP link that can fall silent, as when a peer freezes or a cable is pulled."""

    def __init__(self, target):
        self._host, self._port = target.split(":")
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._era = 0

    def spoil(self):
        """The connections of now are dead, and find that out when they are next used."""
        self._era += 1

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _connect(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection(self._host, self._port)
            await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))

    async def _pump(self, reader, writer):
        era = self._era
        with contextlib.closing(writer):
            while (data := await reader.read(65536)) and era == self._era:
                await self.flowing.wait()
                writer.write(data)


@contextlib.asynccontextmanager
async def running(generation, access=None, **attributes):
    robonix = Robonix(generation, access)
    vars(robonix).update(attributes)
    await robonix.start_atlas()
    robonix.executor_address = await robonix.start_executor()
    try:
        yield robonix
    finally:
        await robonix.stop_executor()
        await robonix.stop_atlas()


@contextlib.asynccontextmanager
async def joined(robonix, access=None, **settings):
    settings = WireSettings(**{"atlas": robonix.address, "soul": "", **settings})
    deployment = Deployment(settings, access or robonix.access)
    try:
        yield deployment
    finally:
        await deployment.close()
