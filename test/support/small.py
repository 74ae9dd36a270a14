"""A scripted stand-in for plan mode's model. It is no evidence of planning quality."""

import math
import re

from robonix_pilot.core.chat import Reply, TextDelta, Usage
from robonix_pilot.core.messages import AssistantMessage
from robonix_pilot.planners.plan import questions

_OF_KINDS = questions.INTENT, questions.GREETING, questions.REMARK


class ScriptedWriter:
    """Writes each text in turn. One may come with the probability of its first token."""

    def __init__(self, *texts):
        self.texts = list(texts)
        self.kinds = {}  # what it takes an instruction for: Act, Talk, Greeting or Statement
        self.would_decline = 0  # the probability of "cannot" as the first token
        self.runner_up = None  # another first token, and its probability
        self.agrees = {}  # at a second look: by a plan's words, that they mean the same
        self.doubt = {}  # the probability of a token, wherever a plan has it
        self.looked_at = []
        self.requests = 0
        self.bodies = []
        self.looks = []

    async def complete(self, body):
        self.requests += 1
        task, said = body["messages"][0]["content"], body["messages"][-1]["content"]
        if said == "." or task in (one.task for one in _OF_KINDS):
            return _one_word(self.kinds.get(said, "Other"), 1)
        if task == questions.SAME_MEANING.task:
            self.looked_at.append(words := said.splitlines()[-1].strip('"'))
            return _one_word("Same", self.agrees.get(words, 0.5))
        if task == questions.MESSAGE.task:
            return _one_word("Message" if said.endswith("Argument: text") else "Thing", 1)
        self.bodies.append(body)
        text = self.texts.pop(0)
        text, probability = (text, 1) if isinstance(text, str) else text
        tokens = [
            {"token": token, "logprob": math.log(self.doubt.get(token, 1))}
            for token in re.findall(r"\w+|\W", text)
        ]
        tokens[0]["logprob"] += math.log(probability)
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


def _one_word(word, probability):
    token = {"token": word, "logprob": math.log(probability)}
    written = {"content": [{**token, "top_logprobs": [token]}]}
    return {"message": {"content": word}, "logprobs": written}, Usage()
