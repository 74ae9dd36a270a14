"""A call's result on the wire, in both directions. Our executor and the pilot share this.

A driver's text leaves the executor here without passing the core, so it is sanitized here.
"""

from __future__ import annotations

import base64
import json
import re
from typing import Any

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.images import Image
from robonix_pilot.core.text import sanitize
from robonix_pilot.robonix.constants import NodeState
from robonix_pilot.rpc.schema import Message, schema

SUCCESS_FLAGS = ("success", "successful", "succeeded", "ok", "accepted")

_NO_SUCH_RUN = re.compile(r"\b(unknown|no such) (run|goal)([_ ]?id)?\b", re.IGNORECASE)
_STATES = {
    CallState.SUCCEEDED: NodeState.SUCCEEDED,
    CallState.CANCELLED: NodeState.CANCELED,
    CallState.NOT_EXECUTED: NodeState.CANCELED,
}
_OUTCOMES = {
    NodeState.SUCCEEDED: CallState.SUCCEEDED,
    NodeState.FAILED: CallState.FAILED,
    NodeState.CANCELED: CallState.CANCELLED,
    NodeState.TIMEOUT: CallState.UNKNOWN,  # giving up on a call does not end it
}
_STATED = {state.value: state for state in CallState if state.final}


def node_state(plan: Message, index: int, state: NodeState, detail: str = "") -> Message:
    """The RtdlNodeState of an operator, or a call's progress when the state is RUNNING."""
    node = plan.nodes[index]
    return schema().RtdlNodeState(
        plan_id=plan.plan_id,
        node_index=index,
        node_kind=node.node_kind,
        state=state,
        operator_detail=sanitize(detail),
        op_id=node.op_id,
        description=node.description,
    )


def ended_state(plan: Message, index: int, result: CallResult) -> Message:
    """The RtdlNodeState of a call that ended. To Robonix, an unknown outcome reads as FAILED."""
    state = node_state(plan, index, _STATES.get(result.outcome, NodeState.FAILED))
    fill_result(state.leaf_result, plan.nodes[index].call, result)
    state.call_detail.outcome = result.outcome.value
    state.call_detail.preempted = result.preempted
    for number, image in enumerate(result.images):
        state.call_detail.images.add(
            data=image.data if number else b"",
            label=sanitize(image.label),
            width=image.width,
            height=image.height,
        )
    return state


def fill_result(target: Message, call: Message, result: CallResult) -> None:
    """Fill a CapabilityCallResult. The first picture goes where Robonix's pilot looks for one."""
    target.call_id = call.call_id
    target.provider_id = call.provider_id
    target.contract_id = call.contract_id
    target.success = result.outcome is CallState.SUCCEEDED
    if result.images:
        picture = base64.b64encode(result.images[0].data).decode()
        target.output = json.dumps({"image_base64": picture, "text": result.text})
    elif target.success:
        target.output = sanitize(result.text)
    if not target.success:
        target.error = sanitize(result.text)


def read_state(state: Message) -> CallResult | None:
    """How a node's call ended, or None while it has not."""
    outcome = _OUTCOMES.get(state.state)
    if outcome is None:
        return None
    leaf = state.leaf_result
    if not state.HasField("call_detail"):
        # A synchronous call runs to its end even in a cancelled plan.
        if outcome is CallState.SUCCEEDED or (outcome is CallState.CANCELLED and leaf.success):
            return read_output(leaf.output)
        return CallResult(outcome, leaf.error or leaf.output or state.operator_detail)
    detail = state.call_detail
    outcome = _STATED.get(detail.outcome, CallState.UNKNOWN)
    if not detail.images:
        text = leaf.output if leaf.success else leaf.error
        return CallResult(outcome, text, preempted=detail.preempted)
    fields = json_object(leaf.output)
    first = _decoded(fields.get("image_base64"))
    images = tuple(Image(i.data or first, i.label, i.width, i.height) for i in detail.images)
    return CallResult(outcome, str(fields.get("text", "")), images, detail.preempted)


def read_result(result: Message) -> CallResult:
    """A CapabilityCallResult of generation A or A2."""
    if result.success:
        return read_output(result.output)
    return CallResult(CallState.FAILED, result.error or result.output)


def read_output(output: str) -> CallResult:
    """What a provider's reply means: Robonix calls a refusal a success, and inlines pictures."""
    fields = json_object(output)
    if says_it_failed(fields):
        return CallResult(CallState.FAILED, output)
    if images := _take_images(fields):
        return CallResult(CallState.SUCCEEDED, json.dumps(fields, ensure_ascii=False), images)
    return CallResult(CallState.SUCCEEDED, output)


def says_it_failed(reply: Any) -> bool:
    """Whether a reply in JSON has a success flag that is false, or only an error."""
    if isinstance(reply, list):
        return any(map(says_it_failed, reply))
    if not isinstance(reply, dict):
        return False
    return (
        any(reply.get(flag) is False for flag in SUCCESS_FLAGS)
        or (reply.keys() == {"error"} and bool(reply["error"]))
        or says_it_failed([reply.get("result"), reply.get("results")])
    )


def knows_no_such_run(status: CallResult) -> bool:
    """Some providers answer `known: false`. Robonix's own navigation raises "unknown run_id"."""
    fields = json_object(status.text)
    if "known" in fields or "state" in fields:
        return fields.get("known") is False
    return status.outcome is CallState.FAILED and bool(_NO_SUCH_RUN.search(status.text))


def json_object(text: str) -> dict[str, Any]:
    """The JSON object in the text, or an empty one."""
    try:
        value = json.loads(text) if text.lstrip()[:1] == "{" else {}
    except (ValueError, RecursionError):
        return {}
    return dict(value)


def _take_images(fields: dict[str, Any]) -> tuple[Image, ...]:
    """Remove the pictures from a reply, which may be an image or hold one in a field."""
    holders = [fields, *(value for value in fields.values() if isinstance(value, dict))]
    images = []
    for holder in holders:
        is_message = {"width", "height", "encoding"} <= holder.keys()
        key = "data" if is_message and holder["encoding"] != "error" else "image_base64"
        if data := _decoded(holder.get(key)):
            del holder[key]
            images.append(Image(_as_file(data, holder)))
    return tuple(images)


def _as_file(data: bytes, image: dict[str, Any]) -> bytes:
    """Put a Netpbm header on raw 8-bit pixels. Most providers send a JPEG, which stays as it is."""
    encoding, width, height = (image.get(key) for key in ("encoding", "width", "height"))
    channels = {"mono8": 1, "rgb8": 3, "bgr8": 3}.get(str(encoding))
    if not (channels and type(width) is int and type(height) is int):
        return data
    if len(data) != width * height * channels:
        return data
    pixels = bytearray(data)
    if encoding == "bgr8":
        pixels[0::3], pixels[2::3] = data[2::3], data[0::3]
    return b"P%d\n%d %d\n255\n" % (5 if channels == 1 else 6, width, height) + pixels


def _decoded(text: Any) -> bytes:
    if not isinstance(text, str):
        return b""
    try:
        return base64.b64decode(text.rpartition(",")[2])  # a data URL has a comma before its data
    except ValueError:
        return b""
