import pytest

from robonix_pilot.core.calls import CallState, outcome_sentence
from robonix_pilot.core.tasks import ErrorCode, State, TaskResult, Verdict
from robonix_pilot.ui.wording import CALLS, STATES, VERDICTS, Tone, task_label
from support.engine import bench, call


def test_every_state_outcome_and_verdict_has_words():
    assert (set(STATES), set(CALLS), set(VERDICTS)) == (set(State), set(CallState), set(Verdict))


@pytest.mark.parametrize("state", [s for s in CallState if s.final and s is not s.SUCCEEDED])
def test_the_pilots_own_sentence_has_the_same_words(state):
    assert outcome_sentence("pick", state, "").endswith(CALLS[state].words.lower())


@pytest.mark.parametrize("error", [error for error in ErrorCode if error is not ErrorCode.NONE])
def test_no_error_looks_like_a_success(error):
    result = TaskResult("t", "s", State.COMPLETED, error, verdict=Verdict.of(error))
    assert task_label(result).tone is not Tone.GOOD


async def test_calls_that_succeeded_are_done_and_a_command_with_none_is_not(tmp_path):
    async with bench(tmp_path, "I am moving.", call("move"), "There.") as b:
        idle = task_label(await b.submit("move"))
        worked = task_label(await b.submit("move", session="other"))
    assert (idle.words, idle.tone) == ("Nothing was done", Tone.BAD)
    assert (worked.words, worked.tone) == ("Done", Tone.GOOD)
