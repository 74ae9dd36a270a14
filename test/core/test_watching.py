from dataclasses import replace

from robonix_pilot.core.chat import Purpose
from robonix_pilot.core.images import Image
from robonix_pilot.core.turn import looking
from support.engine import bench

SHUT = Image(b"shut", "camera", 1, 1, bytes([100] * 9))


class Door:
    """It opens at the twentieth picture. Before that there is only noise."""

    taken = 0

    async def capture(self, newer_than):
        self.taken += 1
        level = 200 if self.taken >= 20 else 100 + self.taken % 5
        return [replace(SHUT, thumbnail=bytes([100] * 8 + [level]))]


async def test_watch_asks_the_model_only_when_the_picture_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(looking, "WATCH_PERIOD_S", 0)
    async with bench(tmp_path, cameras=Door()) as b:
        b.model.aside += ["No.", "Yes, it is open."]
        result = await b.submit("", call={"name": "watch", "arguments": {"question": "Open?"}})
        assert result.calls[0].detail == "it has happened: Yes, it is open."
        assert [request.purpose for request in b.model.requests] == [Purpose.LOOK] * 2
