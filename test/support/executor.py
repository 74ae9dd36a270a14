"""A real executor process, and a blocking gRPC client for it."""

import json
import os
import subprocess
import sys
import threading
import uuid
from pathlib import Path

import grpc

from robonix_pilot.robonix.constants import ExecutorEvent, NodeKind, NodeState, Transport
from robonix_pilot.robonix.results import read_state
from robonix_pilot.rpc.schema import schema

PATIENCE_S = 40  # only a failing test waits this long
pb = schema()


def command(folder, *arguments):
    state = ("--state-dir", str(Path(folder, "state")))
    return [sys.executable, "-m", "robonix_pilot.executor", *state, *map(str, arguments)]


def do(name, provider="ros", **arguments):
    """A call for `plan_of`. A name with no slash is a capability of the file."""
    contract_id = name if "/" in name else f"robonix/ros/{name}"
    return {"provider_id": provider, "contract_id": contract_id, "args_json": json.dumps(arguments)}


def plan_of(*calls, kind=NodeKind.SEQUENCE, plan_id=None):
    plan = pb.Plan(plan_id=plan_id or uuid.uuid4().hex)
    plan.nodes.add(node_kind=kind, children=range(1, len(calls) + 1), op_id="0", description="all")
    for number, call in enumerate(calls, 1):
        call = {"call_id": str(number), **call}
        plan.nodes.add(node_kind=NodeKind.DO, call=call, op_id=str(number), description="step")
    return plan


def until(condition):
    """For what another process shows only when asked."""
    pause = threading.Event()
    for _ in range(PATIENCE_S * 50):
        if value := condition():
            return value
        pause.wait(0.02)
    raise AssertionError("it never happened")


class Running:
    def __init__(self, plan, stream):
        self.id = plan.plan_id
        self.stream = stream
        self.events = []

    def progress(self):
        for event in self.stream:
            self.events.append(event)
            if event.node_state.state == NodeState.RUNNING:
                return event.node_state.operator_detail
        raise AssertionError(f"no progress in {self.events}")

    def results(self):
        self.events += self.stream
        assert self.events[-1].event_kind == ExecutorEvent.COMPLETE
        states = [e.node_state for e in self.events if e.node_state.node_kind == NodeKind.DO]
        return [result for state in states if (result := read_state(state))]

    def result(self):
        (result,) = self.results()
        return result


class Client:
    def __init__(self, address):
        self.address = address
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])

    def rpc(self, service, method, request):
        method = pb.services[service].methods[method]
        make = self.channel.unary_stream if method.streams else self.channel.unary_unary
        call = make(method.path, method.request.SerializeToString, method.response.FromString)
        return call(request, timeout=PATIENCE_S)

    def execute(self, plan):
        return Running(plan, self.rpc("RobonixSystemExecutorExecute", "Execute", plan))

    def start(self, name, /, **arguments):
        return self.execute(plan_of(do(name) | {"args_json": json.dumps(arguments)}))

    def call(self, name, /, **arguments):
        return self.start(name, **arguments).result()

    def control(self, action, plan_id="", **more):
        request = pb.ControlPlan_Request(action=action, plan_id=plan_id, **more)
        return self.rpc("RobonixSystemExecutorControlPlan", "ControlPlan", request)

    def cancel(self, plan_id, wait_ms=PATIENCE_S * 900):
        return self.control("cancel", plan_id, wait_ms=wait_ms)

    def schemas(self):
        reply = self.rpc("Atlas", "Query", pb.QueryRequest(transport=Transport.MCP))
        return {
            one.contract_id.removeprefix("robonix/ros/"): json.loads(
                one.params.mcp.input_schema_json or "{}"
            )
            for provider in reply.providers
            for one in provider.capabilities
        }


class Executor(Client):
    """`capabilities` is a file, or its text."""

    def __init__(self, folder, capabilities=None, *arguments, namespace=None, env=None):
        if isinstance(capabilities, str):
            Path(folder, "capabilities.yaml").write_text(capabilities)
            capabilities = Path(folder, "capabilities.yaml")
        self._command = command(folder, "--exit-with-stdin", "--listen", "127.0.0.1:0", *arguments)
        if capabilities:
            self._command += ["--capabilities-file", str(capabilities)]
        if namespace:
            self._command += ["--ros-args", "-r", f"__ns:={namespace}"]
        self._env = os.environ | (env or {})
        self._log = Path(folder, "executor.log")
        self.launch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def forget_log(self):
        """For a test that expects a traceback."""
        self._log.write_text("")

    def launch(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=self._env,
            )
        line = self.process.stdout.readline()
        word, _, address = line.strip().partition(" ")
        assert word == "ready", (line, self.process.poll(), self.log)
        super().__init__(address)

    def crash(self):
        self.process.kill()
        self.close()

    def close(self):
        self.process.stdin.close()
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.process.stdout.close()
            self.channel.close()


class Peer:
    """A real ROS node in a namespace of its own, spun by threads until it is closed."""

    def __init__(self, namespace=None):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.namespace = namespace or f"/t{uuid.uuid4().hex[:8]}"
        self.context = rclpy.Context()
        self.context.init([])
        self.node = rclpy.create_node("peer", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join(PATIENCE_S)
        # An executor that has just yielded an action's work holds every handle of the node,
        # which would keep its services in the graph.
        self.executor.shutdown(0)
        self.node.destroy_node()
        self.context.try_shutdown()

    def on_spin_thread(self, function):
        task = self.executor.create_task(function)
        until(task.done)
        return task.result()

    async def pause(self, seconds=0.01):
        """Let a callback wait without holding up the node."""
        from rclpy.callback_groups import ReentrantCallbackGroup
        from rclpy.task import Future

        done = Future(executor=self.executor)
        timer = self.node.create_timer(
            seconds, lambda: done.done() or done.set_result(None), ReentrantCallbackGroup()
        )
        await done
        self.node.destroy_timer(timer)

    def _spin(self):
        while self._open:
            self.executor.spin_once(0.05)
