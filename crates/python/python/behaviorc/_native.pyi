from collections.abc import Callable
from typing import Literal, final

import pyarrow

__all__ = [
    "PACK",
    "TABLE",
    "VERSION",
    "Error",
    "Goal",
    "InputWarning",
    "NextStep",
    "Pack",
    "Recognizer",
    "Task",
    "Update",
    "call",
    "command",
    "session_columns",
]

VERSION: str
PACK: str
TABLE: str

class Error(Exception): ...
class InputWarning(UserWarning): ...

def call(
    arguments: list[str], pack: Pack | None, table: pyarrow.Table | None
) -> tuple[bytes, list[pyarrow.RecordBatch]]: ...
def session_columns(flags: list[str], pack: Pack, table: pyarrow.Table) -> list[str]: ...
def command(arguments: list[str]) -> int: ...

@final
class Pack:
    @staticmethod
    def load(path: str) -> Pack: ...
    @staticmethod
    def from_files(path: str, files: dict[str, bytes]) -> Pack: ...
    def files(self) -> tuple[str, dict[str, bytes]]: ...
    def tasks(self) -> list[str]: ...

@final
class Recognizer:
    def __new__(cls, pack: Pack, guards: dict[str, Callable[..., object]], saved: bytes | None) -> Recognizer: ...
    def observe(self, seconds: float, action: str, /, **fields: str | float | bool | None) -> int: ...
    def set_state(self, seconds: float, object: str, attribute: str, value: str) -> None: ...
    def advance(self, seconds: float) -> None: ...
    def updates(self) -> list[Update]: ...
    def tasks(self) -> list[Task]: ...
    def goals(self, value: str | None = None) -> list[Goal]: ...
    def follow_goals(self) -> None: ...
    def doubts(self) -> list[str]: ...
    def forget(self) -> None: ...
    def end(self) -> None: ...
    def save(self) -> bytes: ...

@final
class Update:
    change: Literal["started", "advanced", "adopted", "finished", "closed", "abandoned", "gave_up"]
    is_final: bool
    id: int
    task: str
    layer: str | None
    arguments: list[str | None]
    events: list[int]
    children: list[int]
    reason: Literal["timed_out", "cancelled", "forbidden", "evicted", "revised", "ended", "rules_changed"] | None

@final
class Task:
    id: int
    name: str
    layer: str | None
    arguments: list[str | None]
    is_finished: bool
    events: list[int]
    parent: int | None

@final
class Goal:
    id: int
    name: str
    layer: str | None
    arguments: list[str | None]
    actor: str | None
    probability: float
    progress: float
    is_finished: bool
    deadline: float | None
    next_steps: list[NextStep]

@final
class NextStep:
    action: str
    fields: dict[str, str]
    pattern: str
    probability: float
    deadline: float | None
