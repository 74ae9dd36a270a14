"""What the `vla` driver reads: its entry, a URDF, and the server's replies."""

import math
import pickle
import re
import ssl
import sys

import numpy as np
import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("msgpack")

import msgpack
from websockets.asyncio.server import serve

from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.drivers.vla.chunks import Chunks
from robonix_pilot.executor.drivers.vla.limits import urdf_limits
from robonix_pilot.executor.drivers.vla.server import PolicyServer
from robonix_pilot.executor.drivers.vla.sources import pose_numbers
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.drivers.vla.wire import read_chunk
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.vla_keys import VlaKeys
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from support.certificates import self_signed
from support.policy_arm import array, reply

LIMITS = "limits: {a: {min: -1, max: 1, max_speed: 1}}"
POSITIONS = "std_msgs/msg/Float64MultiArray, joints: [a]"
TWIST = "geometry_msgs/msg/Twist, axes: [x]"
ENTRY = f"""
moving_parts: {{arm: {{joint_states: joint_states, joints: [a, b]}}}}
capabilities:
  - name: fold
    description: Fold.
    arguments: {{thing: {{type: string}}}}
    moves: arm
    vla:
      url: ws://127.0.0.1:8000
      observation: {{prompt: $thing, state: {{joints: [a]}}}}
      command: {{name: commands, type: {POSITIONS}}}
      {LIMITS}
      rate_hz: 20
      max_s: 60
"""
MISTAKES = [
    (LIMITS, "", "no policy runs without limits: a has no min or max or max_speed"),
    (", max_speed: 1", "", "a has no max_speed"),
    ("max: 1,", "max: -2,", "max"),
    ("max_speed: 1", "max_speed: .inf", "max_speed"),
    ("limits: {a:", "limits: {aa:", "the command has no 'aa'"),
    ("    moves: arm\n", "", "vla needs `moves`"),
    ("joint_states: joint_states, joints: [a, b]", "odometry: odom", "that has joint_states"),
    ("    moves: arm\n", "    moves: arm\n    read_only: true\n", "cannot both be read_only"),
    ("joints: [a, b]", "joints: [b]", "its stop would not be seen"),
    ("ws://", "http://", "url must look like"),
    (":8000", ":80000", "url must look like"),
    ("ws://", "ws://me:secret@", "must not hold a login"),
    ("      max_s: 60\n", "", "needs the key 'max_s'"),
    ("Float64MultiArray", "String", "type must be one of"),
    (POSITIONS, f"{POSITIONS}, scale: [1, 2]", "scale needs one number, or 1"),
    (POSITIONS, f"{POSITIONS}, gripper: {{joint: a}}", "names a twice"),
    (POSITIONS, f"{POSITIONS}, gripper: {{joint: g}}", "g has no min or max"),
    (POSITIONS, f"{POSITIONS}, gripper: {{joint: g, name: grip}}", "both name and type"),
    (POSITIONS, f"{POSITIONS}, axes: [x]", "axes does not go with"),
    (POSITIONS, TWIST, "in use with another type"),
    (f"commands, type: {POSITIONS}", f"servo, type: {TWIST}", "a twist needs pose"),
    ("$thing", "$think", "declares no 'think'"),
    ("$thing", "fold the $thing", "must stand alone"),
    ("$thing", "[$thing]", "is no number"),
    ("{joints: [a]}", "7", "observation needs joints"),
    ("{joints: [a]}", "{image: camera, size: [1, 2, 3]}", "size must be one number"),
    ("{joints: [a]}", "{topic: t, type: std_msgs/msg/String, field: $data}", "holds text"),
    ("{joints: [a]}", "{topic: t, type: std_msgs/msg/Bool, field: $date}", "no field 'date'"),
    ("{joints: [a]}", "{joint: [a]}", "number"),
]


async def test_a_mistake_in_an_entry_is_refused_with_its_line(tmp_path):
    path, host = tmp_path / "arm.yaml", Host(Places(tmp_path / "places.yaml"))
    try:
        path.write_text(ENTRY)
        assert load_capabilities(path, host)[0].traits["resources"] == ("arm",)
        for right, wrong, cause in MISTAKES:
            assert right in ENTRY
            path.write_text(ENTRY.replace(right, wrong))
            with pytest.raises(ConfigError, match=rf"arm.yaml:\d+: .*{re.escape(cause)}"):
                load_capabilities(path, host)
    finally:
        await host.close()


async def test_without_the_extra_the_entry_says_what_to_install(tmp_path, monkeypatch):
    for name in [name for name in sys.modules if ".drivers.vla" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "msgpack", None)
    (tmp_path / "arm.yaml").write_text(ENTRY)
    with pytest.raises(ConfigError, match="pip install msgpack"):
        load_capabilities(tmp_path / "arm.yaml", Host(Places(tmp_path / "places.yaml")))


async def test_a_server_needs_a_trusted_certificate_and_may_not_redirect(tmp_path, monkeypatch):
    files, paths = self_signed(tmp_path / "tls"), []
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(files.cert_file, files.key_file)

    def redirect(socket, request):
        paths.append(request.path)
        moved = socket.respond(307, "")
        moved.headers["Location"] = "/"
        return moved if request.path == "/old" else None

    async def greet(path):
        text = ENTRY.replace("ws://127.0.0.1:8000", f"wss://127.0.0.1:{port}{path}")
        (entry,) = yaml_file.parse(text, "entry").mapping()["capabilities"].sequence()
        async with PolicyServer(VlaKeys(entry.mapping()["vla"])).connected():
            pass

    async def talk(socket):
        await socket.send(msgpack.packb({}))

    async with serve(talk, "127.0.0.1", 0, ssl=tls, process_request=redirect) as server:
        port = server.sockets[0].getsockname()[1]
        with pytest.raises(FaultError, match="certificate verify failed"):
            await greet("/")
        monkeypatch.setenv("SSL_CERT_FILE", files.cert_file)
        await greet("/")
        with pytest.raises(FaultError, match="HTTP 307"):
            await greet("/old")
    assert paths == ["/", "/old"]


def test_the_limits_of_a_urdf():
    urdf = """<robot>
      <joint name="soft" type="revolute"><limit lower="-2" upper="2" velocity="3"/>
        <safety_controller soft_lower_limit="-1.5" soft_upper_limit="2.5"/></joint>
      <joint name="slide" type="prismatic"><limit upper="0.04" velocity="0"/></joint>
      <joint name="wheel" type="continuous"/>
      <joint name="weld" type="fixed"/>
      <transmission><joint name="soft"/></transmission>
    </robot>"""
    assert urdf_limits(urdf) == {
        "soft": {"min": -1.5, "max": 2, "max_speed": 3},
        "slide": {"min": 0, "max": 0.04},
        "wheel": {"min": -math.inf, "max": math.inf},
        "weld": {},
    }
    for bad in ("nan", "${pi}"):
        with pytest.raises(ValueError, match=re.escape(bad)):
            urdf_limits(urdf.replace('"0.04"', f'"{bad}"'))


def packed(actions):
    return msgpack.packb({"actions": actions})


@pytest.mark.parametrize(
    "message",
    [
        *(reply(np.array([[1, 2]], kind)) for kind in ("<f2", "<f4", ">f8", "i8", "u1")),
        *(reply([1.0, 2.0]), packed([[1, 2.0]]), packed([1, 2])),
    ],
)
def test_each_form_of_a_chunk_gives_the_same_numbers(message):
    assert read_chunk(message, 2).tolist() == [[1.0, 2.0]]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (pickle.dumps({"actions": [[1, 2]]}), "not msgpack"),
        (b"", "not msgpack"),
        (b"\x91" * 5000, "not msgpack"),
        (b"\xdd\xff\xff\xff\xff", "not msgpack"),
        (msgpack.packb([1, 2]), "no `actions`"),
        (packed(array([[1, 2]]) | {b"dtype": "|O"}), "not an array of numbers"),
        (packed(array([[1, 2]]) | {b"shape": [10**9, 2]}), "not an array of numbers"),
        (packed(array([[1, 2]]) | {b"shape": [-1, 2]}), "not an array of numbers"),
        (packed(array([[1, 2]]) | {b"data": 5}), "not an array of numbers"),
        *(
            (packed(one), "not an array of numbers")
            for one in (None, "12", b"12", {}, [[1], [1, 2]])
        ),
        *((packed([[1, one]]), "not an array of numbers") for one in ("2", True, None, [2])),
        (packed([[1], 2]), "not an array of numbers"),
        (reply([[1j, 2]]), "not an array of numbers"),
        *(
            (reply(np.zeros(shape)), "shape")
            for shape in [(), (0, 2), (2, 3), (1, 4, 2), (1001, 2)]
        ),
        (reply([[0, 0], [0, -math.inf]]), "number 2 of action 2 in the chunk is infinite"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else value,
)
def test_any_other_reply_is_a_fault(message, cause):
    with pytest.raises(FaultError, match=cause):
        read_chunk(message, 2)


@pytest.mark.parametrize(
    ("length", "horizon", "delay", "asks"),
    [(50, None, 5, 3), (10, None, 4, 26), (50, 10, 2, 20), (2, None, 1, 100), (1, None, 0, 100)],
)
def test_chunks_come_in_time_and_each_action_is_for_its_own_step(length, horizon, delay, asks):
    """The server takes `delay` steps. Each of its actions is the number of the step."""
    chunks, asked, pending = Chunks(rate_hz=10, horizon=horizon), 0, None
    for step in range(100):
        if pending is None and chunks.is_time_to_ask:
            pending, asked = step, asked + 1
        if pending is not None and step in (0, pending + delay):
            chunks.add(np.arange(pending, pending + length), pending, delay / 10)
            pending = None
            if step and chunks.is_time_to_ask and length > 1:
                pending, asked = step, asked + 1
        assert chunks.has_next and chunks.take() == step
    assert asked == asks


@pytest.mark.parametrize("angle", [0, 1, -3, math.pi])
def test_a_rotation_as_numbers(angle):
    matrix, cos, sin = np.eye(4), math.cos(angle), math.sin(angle)
    matrix[:3] = [[cos, 0, sin, 1], [0, 1, 0, 2], [-sin, 0, cos, 3]]
    assert pose_numbers(matrix, "axis_angle") == pytest.approx([1, 2, 3, 0, angle, 0])
    half = [0, math.sin(angle / 2), 0, math.cos(angle / 2)]
    assert pose_numbers(matrix, "quaternion")[3:] == pytest.approx(half)
