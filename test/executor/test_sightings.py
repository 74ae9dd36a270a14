from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from robonix_pilot.executor.pose import Pose
from robonix_pilot.executor.seeing.grid import Grid
from robonix_pilot.executor.sightings import Area, Sighting, Sightings

BAG = Sighting("bag", 3.0, 2.0, 0.0, "map", 0.5, 2.0, 100.0, 0.9)


async def test_sightings_are_merged_searched_bounded_and_erased(tmp_path):
    with closing(Sightings(tmp_path / "s", limit=4)) as store:
        first = await store.add(BAG, b"old")
        assert await store.add(replace(BAG, x=3.2, seen=101), b"new") == first
        assert await store.pictures(await store.find("my bag")) == {first: b"new"}
        twin = await store.add(replace(BAG, seen=102), apart_from=[first])
        await store.add(replace(BAG, what="handbag", x=9, seen=103))
        await store.add(replace(BAG, what="红色的包", frame="other", seen=104))
        assert [one.id for one in await store.find("BAG")] == [twin, first]
        assert [one.seen for one in await store.find("包")] == [104]
        assert [one.seen for one in await store.find(area=Area(8, 2, "map", 1.5))] == [103]
        assert [one.seen for one in await store.find(since=102, until=103)] == [103, 102]
        assert await store.find("'; DROP TABLE sightings; --") == []
        await store.add(replace(BAG, what="cup", seen=105))
        assert [one.seen for one in await store.find()] == [105, 104, 103, 102]
        assert (await store.erase([twin, 999]), await store.erase(None)) == (1, 3)


def grid_with(*walls):
    cells = np.zeros((50, 60), np.int8)
    for rows, columns in walls:
        cells[rows, columns] = 100
    origin = Fields(position=Fields(x=0, y=0), orientation=Fields(x=0, y=0, z=0, w=1))
    info = Fields(width=60, height=50, resolution=0.1, origin=origin)
    return Grid(Fields(info=info, data=cells.ravel(), header=Fields(frame_id="map")))


def test_the_spot_is_free_in_sight_and_reachable():
    def spot(*walls):
        return grid_with(*walls).reachable_spot(BAG, 0.8, 0.25, Pose(0.5, 0.5, 0, "map"))

    assert (spot().x, spot().y, spot().yaw) == pytest.approx((2.2, 2, 0))
    beside_a_table = spot((slice(17, 24), slice(15, 24)))
    assert abs(beside_a_table.y - 2) > 0.5
    assert spot((slice(None), slice(10, 11))) is None
