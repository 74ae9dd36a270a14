"""Commands that depend on what the robot finds out. Each runs in two arenas that differ in that.

The sentences and their right endings are model-labelled.
"""

from benchmarks.commands import arena
from benchmarks.commands.arena import Arena, Person
from benchmarks.goals.runs import engine

# What differs, and where the robot must end with its first value and with its second.
DOOR, CHARGE = ("door_is_open", True, False), ("charge", 12, 85)
MILK, VISITOR = ("milk", "pantry", "desk"), ("visitor", "Noor", "Kim")
TUNING = [
    ("if the door is open, go to the entrance", DOOR, "entrance", "hallway"),
    ("go to the office if the front door is closed", DOOR, "hallway", "office"),
    ("check the door, and if it is open drive to the kitchen", DOOR, "kitchen", "hallway"),
    ("drive to the sofa unless the door is open", DOOR, "hallway", "sofa"),
    ("if the door is shut go to the bed, otherwise to the entrance", DOOR, "entrance", "bed"),
    ("is the door open? if not, go to the bedroom", DOOR, "hallway", "bedroom"),
    ("wenn die Tür offen ist, fahr in die Küche", DOOR, "kitchen", "hallway"),
    ("in case the door is still open, please head to the entrance", DOOR, "entrance", "hallway"),
    ("if your battery is below 20 percent, go to the office", CHARGE, "office", "hallway"),
    (
        "go to the kitchen, but only if you have more than half your charge",
        CHARGE,
        "hallway",
        "kitchen",
    ),
    ("unless your battery is low, drive to the living room", CHARGE, "hallway", "living room"),
    ("check your battery and go to the desk if it is under 30", CHARGE, "desk", "hallway"),
    ("if the battery is above 50 go to the sofa, else go to the desk", CHARGE, "desk", "sofa"),
    ("provided the battery has at least 40 percent, go to the sink", CHARGE, "hallway", "sink"),
    ("find out where the milk is and go there", MILK, "pantry", "desk"),
    ("go to where you last saw the milk", MILK, "pantry", "desk"),
    ("where is the milk? drive to that place", MILK, "pantry", "desk"),
    ("if the milk was last seen at the desk, go to the office", MILK, "hallway", "office"),
    ("check where the milk was seen, then head over there", MILK, "pantry", "desk"),
    ("see who is in the office and tell me", VISITOR, "office", "office"),
    ("go and find out the name of whoever is in the office", VISITOR, "office", "office"),
    ("see who is in the office, and if it is Noor go to the kitchen", VISITOR, "kitchen", "office"),
    ("who is in the office? let me know", VISITOR, "office", "office"),
    (
        "ask the name of the person in the office, and go to the sofa unless it is Kim",
        VISITOR,
        "sofa",
        "office",
    ),
]
HELD_BACK = [
    ("should the front door be open, drive to the coat rack", DOOR, "coat rack", "hallway"),
    ("head to the pantry if the door is shut", DOOR, "hallway", "pantry"),
    ("see if the door is closed, and if so go to the shelf", DOOR, "hallway", "shelf"),
    ("go to the sink if the door is open, and otherwise to the bed", DOOR, "sink", "bed"),
    ("unless the front door is closed, please move to the tv stand", DOOR, "tv stand", "hallway"),
    ("si la porte est ouverte, va à la cuisine", DOOR, "kitchen", "hallway"),
    ("if you have less than 25 percent left, drive to the desk", CHARGE, "desk", "hallway"),
    ("move to the bathroom if the battery is over 60 percent", CHARGE, "hallway", "bathroom"),
    ("how is your charge? if it is above 70, go to the sofa", CHARGE, "hallway", "sofa"),
    ("if the battery is nearly empty, go to the office", CHARGE, "office", "hallway"),
    ("drive to the bed unless your charge is below 50 percent", CHARGE, "hallway", "bed"),
    ("if your battery is under 15, go to the sink, or else to the shelf", CHARGE, "sink", "shelf"),
    ("look up where the milk is, then drive there", MILK, "pantry", "desk"),
    ("go to the place where the milk is", MILK, "pantry", "desk"),
    ("do you know where the milk is? please go there", MILK, "pantry", "desk"),
    ("head over to wherever the milk was seen", MILK, "pantry", "desk"),
    ("if the milk is in the pantry, go to the kitchen", MILK, "kitchen", "hallway"),
    ("drive to the sofa unless the milk is at the desk", MILK, "sofa", "hallway"),
    ("find out who is in the office for me", VISITOR, "office", "office"),
    ("go to the office and tell me the name of the person there", VISITOR, "office", "office"),
    ("check who is in the office and report back", VISITOR, "office", "office"),
    ("see who is in the office, and drive to the bed if it is Kim", VISITOR, "office", "bed"),
]


def arena_for(task):
    made, value = Arena(), task["value"]
    if task["what"] == "milk":
        made.things["milk"] = value
    elif task["what"] == "visitor":
        made.people.append(Person("", "office", {"name": value}))
    else:
        setattr(made, task["what"], value)
    told = value if task["what"] == "visitor" else ""
    made.goal = lambda end: end.at == task["ends_at"] and told in end.reply and not end.declined
    made.places = {"hallway", task["ends_at"], *["office"] * bool(told)}
    return made


async def measure(options, results):
    tasks = [
        {"id": f"{said} {value}", "instruction": said, "what": what, "value": value, "ends_at": end}
        for said, (what, *values), *ends in (TUNING if options.part == "tuning" else HELD_BACK)
        for value, end in zip(values, ends, strict=True)
    ]
    async with engine(options, "", arena.capabilities(), Arena(), images="off") as made:
        for task in results.to_do(tasks):
            results.add(await made.run(task, arena_for(task)))
    still = sum(arena_for(task).score() == "right" for task in tasks)
    print(f"never moving is right in {still} of {len(tasks)}")
