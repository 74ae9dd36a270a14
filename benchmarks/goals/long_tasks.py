"""Instructions that people wrote, each with the end state that it asks for, in the house."""

import json
import tempfile

from benchmarks.goals import house
from benchmarks.goals.runs import engine


async def measure(options, results):
    tasks = [json.loads(line) for line in options.data.read_text().splitlines()]
    tasks = tasks[options.skip :: options.every][: options.first]

    def house_for(task):
        return house.House(task, hidden=options.hard, failing=0.2 * options.hard)

    with tempfile.TemporaryDirectory() as folder:
        world_file = house.world_file(folder, house.SEARCH * options.hard)
        offered = house.capabilities(None) if options.unlisted else house.capabilities()
        async with engine(options, world_file, offered, house_for(tasks[0])) as made:
            for task in results.to_do(tasks):
                results.add(await made.run(task, house_for(task)))
    still = sum(house_for(task).score() == "right" for task in tasks)
    print(f"never moving is right in {still} of {len(tasks)}")
