"""A scripted stand-in for plan mode's model. It is no evidence of planning quality."""

import json
import math
import re

from robonix_pilot.core.chat import Reply, TextDelta
from robonix_pilot.core.messages import AssistantMessage

LABELS = {
    "water": "water",
    "gather": "harvest",
    "harvest": "harvest",
    "open": "open",
    "turn": "turn",
    "say": "say",
    "how": "read",
    "what": "look",
    "cancel": "cancel",
}


class ScriptedChooser:
    """Chooses by a clause's first word, and writes whatever is queued in `texts`."""

    def __init__(self, *texts, probability=0.99, labels=LABELS):
        self.texts = list(texts)
        self.probability = probability
        self.labels = labels
        self.bodies = []
        self.looks = []

    async def complete(self, body):
        self.bodies.append(body)
        usage = {"prompt_tokens": 100, "completion_tokens": 1}
        if not body.get("logprobs"):
            text = self.texts.pop(0)
            content = text if isinstance(text, str) else json.dumps(text)
            return {"choices": [{"message": {"content": content}}], "usage": usage}
        verb = re.search(r'"\W*(\w*).*" means:$', body["messages"][-1]["content"])[1]
        chances = {"none": 1 - self.probability, self.labels.get(verb, "none"): self.probability}
        top = [{"token": f" {label}", "logprob": math.log(p)} for label, p in chances.items()]
        return {"choices": [{"logprobs": {"content": [{"top_logprobs": top}]}}], "usage": usage}

    async def stream(self, request):
        self.looks.append(request)
        yield TextDelta("green")
        yield Reply(AssistantMessage("green"))
