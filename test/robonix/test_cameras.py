import base64

from robonix_pilot.robonix.outbound.cameras import SNAPSHOT
from support.engine import bench
from support.wire import joined, running


async def test_robonixs_camera_serves_the_planner_and_look(tmp_path):
    frame = {
        "encoding": "jpeg",
        "width": 1,
        "height": 1,
        "data": base64.b64encode(b"\xff\xd8").decode(),
    }
    async with running("b") as robonix:
        robonix.offer(SNAPSHOT, frame)
        async with (
            joined(robonix) as deployment,
            bench(tmp_path, robot=deployment.executor, deployment=deployment.context) as b,
        ):
            await b.submit()
            assert (
                await b.submit("", call={"name": "look", "arguments": {"question": "?"}})
            ).succeeded
            assert [len(request.messages[-1].images) for request in b.model.requests] == [1, 1]
