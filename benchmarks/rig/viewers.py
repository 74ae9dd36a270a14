"""What open consoles ask for: `python -m benchmarks.rig.viewers URL COUNT`.

Real browsers would run on other machines, so this sends their requests and draws nothing.
"""

from __future__ import annotations

import asyncio
import itertools
import sys

import aiohttp


async def view(url: str) -> None:
    async with (
        aiohttp.ClientSession(url, raise_for_status=True) as http,
        http.ws_connect("/live") as live,
    ):
        await live.send_str("")
        api = f"/api/{(await live.receive_json())['pilots'][0]['key']}"

        async def show_the_map() -> None:
            for tick in itertools.count():
                slow = tick % 5 == 0
                await (
                    await http.post(
                        f"{api}/GetScene", json={"with_map": slow, "with_pictures": slow}
                    )
                ).read()
                if slow:
                    await (await http.post(f"{api}/GetPictures", json={"shown": True})).read()
                await asyncio.sleep(0.4)

        async def listen() -> None:
            async for _ in live:
                pass

        await asyncio.gather(show_the_map(), listen())


async def main(url: str, count: int) -> None:
    print("ready", flush=True)
    await asyncio.gather(*(view(url) for _ in range(count)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
