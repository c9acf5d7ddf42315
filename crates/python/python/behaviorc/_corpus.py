"""What is made from a whole corpus: packs, measures of accuracy, and libraries."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._calls import Logs, Path, Reading, call
from ._pack import Pack

if TYPE_CHECKING:
    from typing_extensions import Unpack


def learn(
    logs: Logs,
    to: Path,
    *,
    prior: Path | None = None,
    exact: bool = False,
    look_ahead: int | None = None,
    **reading: Unpack[Reading],
) -> Pack:
    """Learns a pack from the `task` and `act` labels of `logs`, and saves it in the folder `to`.

    It keeps the rules of the pack at the path `prior`. With `exact`, each distinct sequence is a rule, with no weights.
    """
    if isinstance(prior, Pack):
        raise TypeError("`prior` is the path of a pack, since the new one refers to its files")
    call("learn", None, logs, reading, output=to, grammar=prior, exact=exact, look_ahead=look_ahead)
    return Pack.load(to)


def evaluate(
    logs: Logs, pack: Pack | None = None, *, folds: int | None = None, **reading: Unpack[Reading]
) -> list[dict[str, Any]]:
    """The accuracy at each level against the labels of `logs`: of `pack`, or else of learning, by cross-validation."""
    printed = call("eval", pack._native if pack else None, logs, reading, format="jsonl", folds=folds)
    return [json.loads(line) for line in printed.text.splitlines()]


def build_library(logs: Logs, to: Path, pack: Pack | None = None, **reading: Unpack[Reading]) -> None:
    """Writes the library `to`. Annotated sessions keep their tasks, and `pack` compiles the rest."""
    call("library build", pack._native if pack else None, logs, reading, output=to)


def merge_libraries(libraries: Sequence[Path], to: Path) -> None:
    """Joins `libraries` that were built from parts of a corpus, as the library `to`."""
    call("library merge", None, libraries, {}, output=to)
