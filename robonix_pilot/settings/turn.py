"""Settings of the turn engine: the groups `turn`, `limits` and `voice`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting


@dataclass(frozen=True)
class TurnSettings:
    max_rounds: int = setting(
        64,
        "Model replies in one task, after which it fails.",
        minimum=1,
        variables=("ROBONIX_PILOT_MAX_TOOL_ROUNDS",),
    )
    max_failed_rounds: int = setting(5, "Failed rounds in a row that fail a task.", minimum=1)
    max_repeats: int = setting(
        6, "Identical plans and results in a row that fail a task.", minimum=2
    )
    budget_tokens: int = setting(0, "Tokens after which a task is ended; 0 is no limit.", minimum=0)
    budget_usd: float = setting(
        0.0, "The same in dollars, for a model with a known price.", minimum=0
    )
    programs: bool = setting(False, "Offer the model `run_program` and `save_routine`.")
    max_program_calls: int = setting(
        1000, "Calls that the programs of one task may make.", minimum=1
    )
    program_cpu_s: float = setting(
        5.0, "How long a program may compute. Waiting for its calls does not count.", minimum=0.01
    )
    program_memory_bytes: int = setting(50_000_000, "A program's memory.", minimum=1_000_000)
    task_timeout_s: float = setting(
        3600.0,
        "Time after which a task is stopped. A wait in the queue does not count.",
        minimum=0.01,
    )
    overdue_s: float = setting(
        900.0, "A task that waits in the queue for this long is reported.", minimum=0.01
    )
    call_timeout_s: float = setting(
        600.0, "Time after which a call with no `timeout_s` trait is cancelled.", minimum=0.01
    )
    stop_timeout_s: float = setting(
        5.0,
        "How long a cancelled call may take to end before the stop is unconfirmed.",
        minimum=0.01,
    )
    hook_timeout_s: float = setting(10.0, "Time after which a hook has failed.", minimum=0.01)
    input_timeout_s: float = setting(
        300.0, "Time after which an approval is refused, or a question unanswered.", minimum=0.01
    )
    early_starts: bool = setting(True, "Start calls while the model is still writing.")
    sequential: bool = setting(False, "Run every call alone, after the reply has ended.")
    when_busy: str = setting(
        "steer",
        "What a new task does to a busy session.",
        choices=("steer", "queue", "replace", "reject"),
    )
    repeat_window_s: float = setting(
        1.8, "A task with no id is dropped if the same text came this recently.", minimum=0
    )
    model_retries: int = setting(3, "Further attempts after a passing model fault.", minimum=0)
    retry_delay_s: float = setting(0.5, "The first retry's delay; it doubles.", minimum=0)
    max_retry_wait_s: float = setting(
        60.0, "The longest wait for a retry. A longer `Retry-After` fails the task.", minimum=0
    )
    compact_at: float = setting(
        0.75,
        "The share of the context window at which history is summarised.",
        minimum=0.1,
        maximum=0.95,
    )
    max_images: int = setting(
        8, "Pictures in one request. Past it, the old ones are dropped together.", minimum=1
    )
    session_idle_s: float = setting(
        900.0,
        "A session with no news for this long leaves memory, and its jobs are cancelled.",
        minimum=0.01,
    )


@dataclass(frozen=True)
class LimitSettings:
    text_chars: int = setting(8000, "Length of a task's text.", minimum=1)
    audio_bytes: int = setting(4_000_000, "Size of a task's audio.", minimum=1)
    context_chars: int = setting(
        8_000_000, "Length of `context_json`, attachments included.", minimum=1
    )
    json_depth: int = setting(32, "Nesting of `context_json` and of arguments.", minimum=4)
    result_chars: int = setting(4096, "A longer result is shortened for the model.", minimum=200)
    calls_per_reply: int = setting(16, "A reply with more calls is rejected.", minimum=1)
    queued_tasks: int = setting(2000, "Tasks of one session that wait in the queue.", minimum=1)
    sessions: int = setting(
        64, "Tasks that have started at one time. Further ones wait.", minimum=1
    )


@dataclass(frozen=True)
class VoiceSettings:
    stop_phrases: tuple[str, ...] = setting(
        ("freeze", "abort"),
        "Stop phrases that you can replace. "
        "The usual ones of English, German and Chinese always work.",
    )
    extra_stop_phrases: tuple[str, ...] = setting((), "Stop phrases to add to `stop_phrases`.")
    ignored_phrases: tuple[str, ...] = setting(
        (), "Transcripts to drop, besides those that recognisers are known to invent from noise."
    )
    echo_window_s: float = setting(
        20.0, "A transcript that repeats what the robot said this recently is dropped.", minimum=0
    )
