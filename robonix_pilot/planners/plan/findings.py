"""The steps that depend on what earlier ones have found out: conditions, and missing values."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from robonix_pilot.core.language import _
from robonix_pilot.planners.plan.grammar import value_grammar
from robonix_pilot.planners.plan.message_argument import message_argument
from robonix_pilot.planners.plan.questions import BOUND, TRUTH, VALUE
from robonix_pilot.planners.plan.reader import Reader
from robonix_pilot.planners.plan.spoken_names import mentions
from robonix_pilot.planners.plan.steps import ELSE, IF, DeclinedError, Finding, PlannedStep
from robonix_pilot.planners.plan.writer import Plan, checked_step

MAX_FINDINGS_CHARS = 2000  # a CPU reads that in about 15 s, and a part of it could mislead
_SURE = {"Yes": 0.6, "No": 0.7}  # in doubt, a small model leans to no
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


async def branch(
    reader: Reader, todo: Sequence[PlannedStep], findings: Sequence[Finding]
) -> tuple[list[PlannedStep], list[PlannedStep]]:
    """The steps to do, and those to leave out, of a list that begins with a condition.

    Raises DeclinedError.
    """
    condition, *rest = todo
    unknown = _("I cannot tell whether {condition}.").format(condition=condition.claim)
    question = f"{_found(findings, unknown)}\nClaim: {condition.claim}"
    word, confidence = await reader.asker.choose(TRUTH, question)
    is_sure = word in _SURE and confidence >= _SURE[word]
    if not is_sure or await _by_numbers(reader, condition.claim, findings[-1]) not in (word, None):
        raise DeclinedError(unknown)
    first, second, after = _branches(rest)
    chosen, other = (
        (first, second) if (word == "Yes") == (condition.tool == IF) else (second, first)
    )
    return [*chosen, *after], other


async def _by_numbers(reader: Reader, claim: str, finding: Finding) -> str | None:
    """A model is sure that 31 is under 30. But it has to agree, since the units may differ."""
    match [[*map(float, _NUMBER.findall(text))] for text in (finding.result, claim)]:
        case [[value], [bound]] if value != bound:
            relation, _confidence = await reader.asker.choose(BOUND, claim)
            return "Yes" if relation == ("Less" if value < bound else "More") else "No"
    return None


def _branches(steps: list[PlannedStep]) -> tuple[list[PlannedStep], ...]:
    """Of the steps after a condition: those if it holds, those if not, and those in any case."""
    has_begun = False  # until then, a further condition only narrows this one
    for at, step in enumerate(steps):
        if step.tool == ELSE:
            return steps[:at], steps[at + 1 :], []
        is_next_condition = step.is_condition or step.is_check
        if has_begun and is_next_condition:
            return steps[:at], [], steps[at:]
        has_begun |= not is_next_condition
    return steps, [], []


async def completed(reader: Reader, step: PlannedStep, findings: Sequence[Finding]) -> Plan:
    """The step with its missing values. Raises DeclinedError."""
    arguments, confidence = dict(step.arguments), 1.0
    if step.tool not in reader.notation.tools:  # a reload has removed it
        raise DeclinedError(_("I cannot do that."))
    unknown = _("I have not found out enough for: {step}.").format(step=step)
    found = _found(findings, unknown)
    results = [one.result for one in findings if one.result]
    message = await message_argument(reader.asker, reader.notation, step.tool)
    for name in step.unknown:
        if name == message and results:
            arguments[name] = " ".join(results)
            continue
        schema = reader.notation.parameters(step.tool)[0].get(name, {})
        question = f"{found}\nCommand: {step.clause}\nMissing: {name} of {step.tool}"
        answer = await reader.asker.ask(VALUE.messages(question), value_grammar(schema, results))
        try:
            arguments[name] = value = json.loads(answer.text)
        except ValueError:
            value = None
        if value is None:
            raise DeclinedError(unknown)
        if "enum" in schema and isinstance(value, str):
            named = mentions([one for one in schema["enum"] if isinstance(one, str)], (), found)
            said = [one.names[0] for one in named if value in (one.text, *one.names)]
            arguments[name] = said[0] if said and value not in schema["enum"] else value
            if len({one.names for one in named}) == 1 and said:
                continue  # there was nothing else to choose
            confidence *= bool(said)
        is_text = reader.notation.is_free_text(step.tool, name)
        confidence = min(confidence, answer.weakest_choice([(1, len(answer.text) + 1)] * is_text))
    return [checked_step(reader.tool(step.tool), arguments, step.clause)], confidence


def _found(findings: Sequence[Finding], otherwise: str) -> str:
    text = "\n".join(f"Found: {one.step}: {one.result}" for one in findings)
    if not findings or len(text) > MAX_FINDINGS_CHARS:
        raise DeclinedError(otherwise)
    return text
