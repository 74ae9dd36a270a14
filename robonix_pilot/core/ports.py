"""What the engine needs from the outside. Every method is called on the one asyncio loop."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from robonix_pilot.core.calls import Batch, CallEnded, CallProgress, CallRecord, CallResult
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.chat import Request, StreamItem, Tool
from robonix_pilot.core.images import Image, NoImage
from robonix_pilot.core.status import Health
from robonix_pilot.core.tasks import Verdict

Stream = Callable[[Request], AsyncGenerator[StreamItem, None]]
"""Such as a model's `stream`."""


class Model(Protocol):
    def stream(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        """Make one attempt, which ends in a Reply or raises ModelError. The engine retries.

        Closing or cancelling the generator closes the connection at once.
        """

    async def context_window(self) -> int:
        """The window in tokens. It never raises, and is cheap after the first time."""


@dataclass(frozen=True)
class Evidence:
    """What really happened in a task. It holds none of the planner's words."""

    instructions: tuple[str, ...]
    calls: tuple[CallRecord, ...]
    state: str  # the readings at the end, in words
    images: tuple[Image, ...]


Ask = Callable[[Model, Request], Awaitable[str]]
"""Makes one request for a task, which pays for it. Raises ModelError."""


class Verifier(Protocol):
    async def verify(self, evidence: Evidence, ask: Ask) -> tuple[Verdict, str]:
        """The verdict and its reason. UNVERIFIED if the evidence does not tell."""


class ProgramError(Exception):
    """A program was refused, or has failed. The message is for its author."""


class CallFailedError(Exception):
    """A program's call did not succeed. The program may catch that."""


ProgramCall = Callable[[str, JsonObject, int], Awaitable[object]]
"""Makes a program's call, given the tool, its arguments and the line. Raises CallFailedError."""


@dataclass(frozen=True)
class ProgramOutput:
    text: str  # what it printed, and then its value
    value: object  # of its last expression


class Sandbox(Protocol):
    async def run(
        self,
        code: str,
        tools: Sequence[Tool],
        inputs: JsonObject,
        call: ProgramCall,
        helpers: str = "",
    ) -> ProgramOutput:
        """Check a program, and then run it. Raises ProgramError.

        The `helpers` stand before it, and count for the line that `call` is given.
        """

    async def check(self, code: str, tools: Sequence[Tool]) -> None:
        """Raises ProgramError."""


class ExecutorError(Exception):
    """The executor or atlas cannot be reached, or refused. The message names which."""

    def __init__(self, message: str, *, maybe_sent: bool = False) -> None:
        super().__init__(message)
        self.maybe_sent = maybe_sent  # False only if it is certain that nothing ran


class Executor(Protocol):
    async def capabilities(self) -> Sequence[Capability]:
        """What can be called now; asked each round. Raises ExecutorError.

        Returning the same object while nothing changes spares the engine a comparison.
        """

    def execute(self, batch: Batch) -> AsyncGenerator[CallProgress | CallEnded, None]:
        """Send the batch once, and yield one CallEnded for each call. Raises ExecutorError.

        A call that was not seen to end, here or at its provider, ends as UNKNOWN.
        """

    async def cancel(self, batch: Batch) -> bool:
        """Ask the batch to stop. True only if each of its calls has been seen to end.

        It may overtake `execute`, whose stream then still reports the outcomes. The engine also
        repeats it for batches with an unknown outcome, those of an earlier process included.
        It returns False and does not raise when the executor is away or does not know the batch.
        """

    async def other_motion(self) -> str:
        """What moves although no batch moves it, in words. Empty if nothing is seen to."""


class CameraSource(Protocol):
    async def capture(self, newer_than: float) -> Sequence[Image | NoImage]:
        """One entry for each camera, within a deadline. `newer_than` is a time.monotonic()."""


class ImageScaler(Protocol):
    async def __call__(self, image: Image) -> Image:
        """Make a JPEG of the set size from a result's or attachment's picture, or ImageError."""


class Transcriber(Protocol):
    async def transcribe(self, audio: bytes) -> str:
        """The words in WAV or 16 kHz mono PCM, within a deadline. Raises ModelError."""


class OwnCalls(Protocol):
    """Calls that the pilot makes for itself. Every rule holds, and nobody is there to approve."""

    def allows(self, capability: Capability) -> bool:
        """False if the policy would refuse every such call."""

    async def call(self, capability: Capability, arguments: JsonObject, purpose: str) -> CallResult:
        """`purpose` is sent as the session's id. It never raises."""


class DeploymentContext(Protocol):
    """What a deployment tells the planner. Each method has a short deadline and never raises."""

    async def system_text(self) -> str:
        """Text for the system prompt, such as personality and body; asked once a turn."""

    async def recall(self, text: str, calls: OwnCalls) -> str:
        """Memories that bear on an instruction; asked once a turn."""

    async def situation(self, calls: OwnCalls) -> str:
        """What changes, such as the robot's place; asked each round and put last."""

    async def end_session(self, calls: OwnCalls) -> None:
        """Let the deployment compact its memory."""

    def cameras(self, calls: OwnCalls, scale: ImageScaler) -> CameraSource | None:
        """Those that give a picture when they are called."""


class Monitored(Protocol):
    def health(self) -> Sequence[Health]:
        """The last known condition, without waiting for anything."""
