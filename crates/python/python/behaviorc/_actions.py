"""How alike characters' actions are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ._calls import Path, call

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray


class Distances(NamedTuple):
    """`matrix[i, j]` is the distance between `actions[i]` and `actions[j]`."""

    actions: list[str]
    matrix: NDArray[numpy.float32]


def distances(
    files: Path | Sequence[Path],
    *,
    metric: Literal["full", "components", "shape", "names"] = "full",
    expand: bool = False,
    threads: int | None = None,
) -> Distances:
    """The distances between the actions of packs, BehaviorTree.CPP, PDDL or HDDL `files`, or folders of them.

    With `expand`, each sub-action's own tree stands in place of its leaf.
    """
    table = call(
        "actions compare", None, files, {}, format="json", metric=metric, expand=expand, threads=threads
    ).table()
    cells = table["distances"].combine_chunks().flatten().to_numpy(zero_copy_only=False, writable=True)
    return Distances(table["action"].to_pylist(), cells.reshape(len(table), len(table)))
