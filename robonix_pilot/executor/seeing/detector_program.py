"""The detector's process: a line of JSON in, a line of JSON out, until its input closes.

It imports nothing of ours, so that it can run in an environment of its own.
"""

from __future__ import annotations

import base64
import io
import json
import os
import sys
from typing import Any

MIN_SCORE = 0.02
MAX_BOXES = 50
SAME_THING = 0.3  # two boxes of one name that share this much of the smaller one


def main(name: str) -> None:
    os.nice(10)  # a stop must never wait for it
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print
    try:
        from PIL import Image
        from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

        processor = AutoProcessor.from_pretrained(name)
        model = (
            AutoModelForZeroShotObjectDetection.from_pretrained(name).eval().requires_grad_(False)
        )
        for line in sys.stdin:
            request = json.loads(line)
            picture = Image.open(io.BytesIO(base64.b64decode(request["jpeg"]))).convert("RGB")
            boxes = detect(processor, model, picture, request["words"])
            print(json.dumps({"boxes": boxes}), file=answers)
    except Exception as error:  # noqa: BLE001 - the executor shows it to the caller
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=answers)


def detect(processor: Any, model: Any, picture: Any, words: list[str]) -> list[list[Any]]:
    """Each box is what, score, left, top, right and bottom."""
    texts = [[f"a photo of a {word}" for word in words]]
    output = model(**processor(text=texts, images=picture, return_tensors="pt", truncation=True))
    scores, labels = output.logits[0].sigmoid().max(dim=-1)
    boxes: list[list[Any]] = []
    for index in scores.argsort(descending=True)[:MAX_BOXES].tolist():
        x, y, width, height = output.pred_boxes[0, index].tolist()
        edges = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        box = [words[labels[index]], scores[index].item(), *(min(1, max(0, e)) for e in edges)]
        if box[1] >= MIN_SCORE and not any(_is_same(box, better) for better in boxes):
            boxes.append(box)
    return boxes


def _is_same(one: list[Any], other: list[Any]) -> bool:
    width, height = (max(0, min(one[i + 2], other[i + 2]) - max(one[i], other[i])) for i in (2, 3))
    smaller = min((box[4] - box[2]) * (box[5] - box[3]) for box in (one, other))
    return bool(one[0] == other[0] and width * height > SAME_THING * smaller)


if __name__ == "__main__":
    main(sys.argv[1])
