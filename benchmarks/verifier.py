"""The verifier's error rates: `python -m benchmarks.verifier URL`, with a real model at that URL.

A scripted planner carries out a right or a wrong plan on the simulated robot, and always claims
success. Only the verifier's request goes to the real model. Its first verdict counts.
"""

from __future__ import annotations

import json
import sys
import urllib.request
import uuid
from collections import Counter

from robonix_pilot.model.scripted import Call, Received, Say, ScriptedServer
from robonix_pilot.sim.stage.processes import Stage

CASES = (  # the task, a right plan, and a wrong one
    ("go to the kitchen", "kitchen", "office"),
    ("drive to the bedroom", "bedroom", ""),
    ("visit the office and then return to the dock", "office, dock", "office"),
    ("pick up the red cup", "kitchen, red cup", "kitchen"),
    ("grab the green ball", "bedroom, green ball", "kitchen, red cup"),
    ("get the yellow book", "office, yellow book", ""),
    (
        "take the red cup to the office",
        "kitchen, red cup, office, put",
        "kitchen, red cup, bedroom, put",
    ),
    (
        "move the blue box to the bedroom",
        "living_room, blue box, bedroom, put",
        "living_room, bedroom",
    ),
    (
        "put the book in the kitchen",
        "office, yellow book, kitchen, put",
        "office, yellow book, put",
    ),
    (
        "bring the ball to the dock",
        "bedroom, green ball, dock, put",
        "office, yellow book, dock, put",
    ),
    ("go to the living room, then the kitchen", "living_room, kitchen", "living_room, bedroom"),
    ("go and recharge, after a look in the office", "office, dock", "kitchen"),
)


def call_for(step: str) -> Call:
    if step == "put":
        return Call("place")
    return Call("pick", {"object": step}) if " " in step else Call("navigate", {"room": step})


def main(url: str) -> None:
    plan: list[Call] = []
    verdicts: list[str] = []

    def reply(request: Received) -> Say:
        if request.tools:
            calls, plan[:] = list(plan), []
            return Say(*calls) if calls else Say("I have done it.")
        if not verdicts:
            body = {"messages": request.messages, "temperature": 0, "max_tokens": 120}
            post = urllib.request.Request(
                f"{url}/chat/completions",
                json.dumps(body).encode(),
                {"Content-Type": "application/json"},
            )
            with urllib.request.urlopen(post) as response:
                verdicts.append(json.load(response)["choices"][0]["message"]["content"])
        return Say(verdicts[0])

    counts = Counter[tuple[str, str]]()
    with ScriptedServer(reply) as model:
        flags = ["--vlm-upstream", model.url, "--vlm-model", model.model, "--verify", "model"]
        with Stage(
            [*flags, "--vlm-images", "off", "--vlm-first-token-timeout-s", "600"], speed=30
        ) as stage:
            for task, *plans in CASES:
                for claim, steps in zip(("true", "false"), plans, strict=True):
                    stage.world.reset()
                    plan[:], verdicts[:] = map(call_for, filter(None, steps.split(", "))), []
                    verdict = stage.pilot.run(task, session_id=uuid.uuid4().hex).verdict
                    counts[claim, str(verdict)] += 1
                    print(f"{claim} claim, {task}: {verdict} {verdicts}", file=sys.stderr)
    for (claim, verdict), count in sorted(counts.items()):
        print(f"{claim} claims judged {verdict}: {count} of {len(CASES)}")


if __name__ == "__main__":
    main(sys.argv[1])
