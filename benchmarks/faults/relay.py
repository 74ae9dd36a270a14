"""The pilot's way to atlas, as a process.

Our atlas shares the executor's process. To kill or freeze this relay takes atlas alone from the
pilot, which dials the executor directly.
"""

from __future__ import annotations

import asyncio
import contextlib
import sys
from asyncio import StreamReader, StreamWriter

from robonix_pilot.rpc.access import Address


async def _copy(source: StreamReader, sink: StreamWriter) -> None:
    with contextlib.closing(sink):
        while data := await source.read(65536):
            sink.write(data)
            await sink.drain()


async def main(here: Address, there: Address) -> None:
    async def connect(reader: StreamReader, writer: StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(there.host, there.port)
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    server = await asyncio.start_server(connect, here.host, here.port)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*map(Address.parse, sys.argv[1:])))
