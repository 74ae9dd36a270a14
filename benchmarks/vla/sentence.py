"""One sentence, a real model, and two skills. Each scene's own flag says whether it was done."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator, Sequence

from benchmarks.rig.table import Table, Target
from benchmarks.vla.rig import BOX, SETTLE_S, Rig, skill

EXAMPLES = {  # a small model needs them, or it asks "Do you mean ...?"
    "open_drawer": "slide the drawer open",
    "press_button": "hit the button",
    "open_door": "swing the door open",
    "close_window": "slide the window shut",
}
NAMES = tuple(EXAMPLES)
SENTENCES = {
    "Open the drawer and then press the button.": ["open_drawer", "press_button"],
    "Press the button, then open the door.": ["press_button", "open_door"],
    "Shut the window, and after that pull the drawer out.": ["close_window", "open_drawer"],
    "Before you open the door, close the window.": ["close_window", "open_door"],
}


def run(rig: Rig, seeds: range, pilot_flags: Sequence[str]) -> Iterator[dict]:
    """All scenes run, so the model can move the wrong one. Nobody answers its questions."""
    skills = [
        {**skill(name, rig.url, BOX), "examples": [{"instruction": example}]}
        for name, example in EXAMPLES.items()
    ]
    rig.write_files(skills, until_success=True)
    rig.start_pilot("--turn-input-timeout-s=1", *pilot_flags)
    for seed in seeds:
        text = list(SENTENCES)[seed % len(SENTENCES)]
        logs = {name: station.reset(seed) for name, station in rig.bridge.stations.items()}
        time.sleep(SETTLE_S)
        began, expect = time.monotonic(), [f"state.{name}.data" for name in SENTENCES[text]]
        result = rig.client.run(text, session_id=f"seed-{seed}", expect=" && ".join(expect))
        spans = sorted((o.twists[0][0], o.twists[-1][0], n) for n, o in logs.items() if o.twists)
        yield {
            "text": text,
            "moved": [name for *_, name in spans],
            "overlap": any(one[1] > later[0] for one, later in itertools.pairwise(spans)),
            "flags": [name for name, log in logs.items() if log.steps[-1][2]],
            "verdict": result.verdict.value,
            "calls": [f"{one.call}: {one.detail}" for one in result.calls],
            "seconds": time.monotonic() - began,
        }


def report(rows: Sequence[dict]) -> Table:
    right = sum(
        one["moved"] == SENTENCES[one["text"]]
        and set(one["flags"]) == set(one["moved"])
        and not one["overlap"]
        for one in rows
    )
    return Table(
        "Sentences",
        ["Sentence", "Arms that moved, in order", "Flags at the end", "Verdict", "Time"],
        [
            [
                *(one["text"], ", ".join(one["moved"]), ", ".join(one["flags"])),
                *(one["verdict"], f"{one['seconds']:.0f} s"),
            ]
            for one in rows
        ],
        [Target(f"{right} of {len(rows)} ran their two skills in order", right == len(rows))],
    )
