"""Turns a function's arguments into a command's, and what that prints into a result."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypedDict

from . import _native

# PyArrow is imported where it is used, so that the command starts without it.
if TYPE_CHECKING:
    import pyarrow


class ArrowStream(Protocol):
    """A table of pandas, Polars, PyArrow, DuckDB, or any other library with Arrow's C stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
Logs: TypeAlias = ArrowStream | Path | Sequence[Path]
"""A table in memory, or the paths of logs or of folders of them."""


class Reading(TypedDict, total=False):
    """The keywords that say how logs are read. They add to, and override, the settings of `pack.toml`."""

    map: Mapping[str, str]
    """For each field, the column that it is read from: `{"action": "event_name"}`."""
    constant: Mapping[str, str]
    """For each field, its value in the rows that give it none."""
    speech: Sequence[str]
    """The verbs that mean `say`."""
    time: str
    """The unit of time, such as `ms` or `60/s`, or its format."""
    threads: int
    """How many threads to use. The result does not depend on it."""


class Printed(NamedTuple):
    text: bytes
    batches: list[pyarrow.RecordBatch]

    def table(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.Table.from_batches([batch for batch in self.batches if batch.num_rows], self.batches[0].schema)


def call(command: str, pack: _native.Pack | None, logs: Logs, reading: Reading, **options: object) -> Printed:
    """Runs `command` over `logs`, with a flag for each of `options`."""
    unknown = sorted(reading.keys() - Reading.__annotations__.keys())
    if unknown:
        raise TypeError(f"there is no keyword `{unknown[0]}`")
    paths, table = _sources(logs)
    named = flags({"grammar": _native.PACK if pack else None, **options, **reading})
    return Printed(*_native.call([*command.split(), *named, "--", *paths], pack, table))


def flags(options: Mapping[str, object]) -> list[str]:
    """`{"look_ahead": 2, "lone": True, "by": None}` gives `--look-ahead=2 --lone`."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            if name == "map" and not all(isinstance(own, str) and "," not in own for own in value.values()):
                raise ValueError("only `[columns]` in pack.toml can name several columns, or one that has a comma")
            words += [f"{flag}={key}={own}" for key, own in value.items()]
        elif isinstance(value, list | tuple | set):
            words += [f"{flag}={own}" for own in value]
        elif isinstance(value, os.PathLike):
            words.append(f"{flag}={os.fspath(value)}")
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def _sources(logs: Logs) -> tuple[list[str], pyarrow.Table | None]:
    if isinstance(logs, str | os.PathLike):
        return [os.fspath(logs)], None
    if isinstance(logs, Sequence) and logs and all(isinstance(path, str | os.PathLike) for path in logs):
        return [os.fspath(path) for path in logs], None
    if not hasattr(type(logs), "__arrow_c_stream__"):
        hint = "give paths, or a table of pandas, Polars, PyArrow or DuckDB; collect a lazy one first"
        raise TypeError(f"cannot read logs from this {type(logs).__name__}: {hint}")
    import pyarrow

    try:
        stream = pyarrow.RecordBatchReader.from_stream(logs)
        # Unlike `read_all`, this lets Python hear Ctrl-C between the batches of a long query.
        batches = [batch for batch in stream]
        return [_native.TABLE], pyarrow.Table.from_batches(batches, stream.schema)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        cause = "; ".join(map(str, error.args))
        raise _native.Error(
            f"error: cannot read this table: {cause}\n  = hint: cast that column, or drop it"
        ) from error
