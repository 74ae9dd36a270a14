"""A scripted stand-in for plan mode's model. It is no evidence of planning quality."""

import math
import re

from robonix_pilot.core.chat import Reply, TextDelta, Usage
from robonix_pilot.core.messages import AssistantMessage
from robonix_pilot.planners.plan.questions import GREETING, INTENT, SAME_MEANING


class ScriptedWriter:
    """Writes each text in turn. One may come with the probability of its first token."""

    def __init__(self, *texts):
        self.texts = list(texts)
        self.kinds = {}  # what it takes an instruction for: Act, Talk or Greeting
        self.would_decline = 0  # the probability of "cannot" as the first token
        self.runner_up = None  # another first token, and its probability
        self.agrees = {}  # at a second look: by a plan's words, the probability of a yes
        self.looked_at = []
        self.requests = 0
        self.bodies = []
        self.looks = []

    async def complete(self, body):
        self.requests += 1
        task, said = body["messages"][0]["content"], body["messages"][-1]["content"]
        if said == "." or task in (INTENT.task, GREETING.task):
            answer = self.kinds.get(said, "Other")
            return {"message": {"content": answer}, "logprobs": {"content": []}}, Usage()
        if task == SAME_MEANING.task:
            self.looked_at.append(words := said.rpartition("Plan: ")[2])
            yes = {"token": "Yes", "logprob": math.log(self.agrees.get(words, 0.6))}
            written = {"content": [{**yes, "top_logprobs": [yes]}]}
            return {"message": {"content": "Yes"}, "logprobs": written}, Usage()
        self.bodies.append(body)
        text = self.texts.pop(0)
        text, probability = (text, 1) if isinstance(text, str) else text
        tokens = [{"token": token, "logprob": 0} for token in re.findall(r"\w+|\W", text)]
        tokens[0]["logprob"] = math.log(probability)
        tokens[0]["top_logprobs"] = [dict(tokens[0])]
        if self.would_decline:
            other = {"token": "cannot", "logprob": math.log(self.would_decline)}
            tokens[0]["top_logprobs"].append(other)
        if self.runner_up:
            other = {"token": self.runner_up[0], "logprob": math.log(self.runner_up[1])}
            tokens[0]["top_logprobs"].append(other)
        return {"message": {"content": text}, "logprobs": {"content": tokens}}, Usage(100, 5)

    async def stream(self, request):
        self.looks.append(request)
        yield TextDelta("green")
        yield Reply(AssistantMessage("green"))
