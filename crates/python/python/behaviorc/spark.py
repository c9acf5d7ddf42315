"""A pack over a Spark DataFrame, for corpora past one machine.

Spark brings each session's rows to one worker, which has the pack and gives them to it through Arrow.
"""

from __future__ import annotations

import pathlib
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow
import pyarrow.compute
from pyspark.sql import Column, DataFrame, functions, types

from . import _corpus, _native
from ._calls import Path, Reading, flags
from ._pack import Pack

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["build_library", "compile", "instances"]

# The columns that are added for the shuffle: a hash of the row's session, and the row's place.
_SESSION = "_behaviorc_session"
_PLACE = "_behaviorc_place"

# A worker waits for about this many rows, and then compiles the sessions that are whole.
_ROWS_AT_ONCE = 200_000


def compile(frame: DataFrame, pack: Pack, *, order: str | Sequence[str] = (), **reading: Unpack[Reading]) -> DataFrame:
    """The rows of `frame`, with `task` filled in, as `Pack.compile` gives them.

    A session's rows that have the same time are taken in the `order` of these columns, or else in that of the frame.
    """
    own = _on_one_thread(reading)
    return _by_session(frame, pack, order, reading, lambda rows: pack.compile(rows, **own), keeps_columns=True)


def instances(
    frame: DataFrame,
    pack: Pack,
    abandoned: bool = False,
    *,
    order: str | Sequence[str] = (),
    **reading: Unpack[Reading],
) -> DataFrame:
    """A row for each instance, as `Pack.instances` gives them. `order` is as for `compile`."""
    own = _on_one_thread(reading)
    return _by_session(frame, pack, order, reading, lambda rows: pack.instances(rows, abandoned, **own))


def build_library(
    frame: DataFrame, pack: Pack, to: Path, *, order: str | Sequence[str] = (), **reading: Unpack[Reading]
) -> None:
    """Builds a library of each partition, and merges those on the driver as the file `to`."""
    own = _on_one_thread(reading)

    def build(rows: pyarrow.Table) -> pyarrow.Table:
        built = []
        if rows.num_rows:
            with tempfile.TemporaryDirectory() as folder:
                _corpus.build_library(rows, pathlib.Path(folder, "part"), pack, **own)
                built.append(pathlib.Path(folder, "part").read_bytes())
        return pyarrow.table({"library": pyarrow.array(built, pyarrow.binary())})

    with tempfile.TemporaryDirectory() as folder:
        parts: list[pathlib.Path] = []
        for row in _by_session(frame, pack, order, reading, build).toLocalIterator(prefetchPartitions=True):
            parts.append(pathlib.Path(folder, str(len(parts))))
            parts[-1].write_bytes(row.library)
        if not parts:
            raise _native.Error("error: there are no sessions to make a library of")
        _corpus.merge_libraries(parts, to)


def _on_one_thread(reading: Reading) -> Reading:
    """Spark already gives each core a task."""
    return {"threads": 1, **reading}


def _by_session(
    frame: DataFrame,
    pack: Pack,
    order: str | Sequence[str],
    reading: Reading,
    work: Callable[[pyarrow.Table], pyarrow.Table],
    keeps_columns: bool = False,
) -> DataFrame:
    """What `work` makes of the rows of `frame`, which it is given some whole sessions at a time."""
    # With no rows, it finds the mistakes in the arguments on the driver, and gives the result's columns.
    empty = frame.limit(0).toArrow()
    kept = {field.name: field.dataType for field in frame.schema} if keeps_columns else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this log has no events", _native.InputWarning)
        schema = types.StructType([_field(field, kept) for field in work(empty).schema])
    names = _native.session_columns(flags({**reading, "threads": None}), pack._native, empty)
    if not names:
        hint = 'name one, as in `map={"session": "match_id"}`, or add one, if it is inside JSON or a map'
        raise _native.Error(f"error: no column says which session a row is in, so the work cannot be shared: {hint}")

    def each_partition(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        for rows in _whole_sessions(batches):
            yield from work(rows.drop_columns([_SESSION, _PLACE])).to_batches()

    session = functions.xxhash64(*(_as_text(_column(frame, name)) for name in names))
    ties = [_column(frame, name) for name in ([order] if isinstance(order, str) else order)]
    marked = frame.withColumns({_SESSION: session, _PLACE: functions.monotonically_increasing_id()})
    return marked.repartition(_SESSION).sortWithinPartitions(_SESSION, *ties, _PLACE).mapInArrow(each_partition, schema)


def _whole_sessions(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.Table]:
    """The rows of `batches`, which are sorted by session, cut only between sessions."""
    waiting: list[pyarrow.RecordBatch] = []
    count = 0
    for batch in batches:
        if count >= _ROWS_AT_ONCE:
            is_new = pyarrow.compute.not_equal(batch[_SESSION], waiting[-1][_SESSION][-1])
            start = pyarrow.compute.index(is_new, True).as_py()
            if start >= 0:
                yield pyarrow.Table.from_batches([*waiting, batch.slice(0, start)])
                waiting, count, batch = [], 0, batch.slice(start)
        if batch.num_rows:
            waiting.append(batch)
            count += batch.num_rows
    if waiting:
        yield pyarrow.Table.from_batches(waiting)


def _column(frame: DataFrame, name: str) -> Column:
    """The column `name`, or else that member of a struct, as in `match.id`."""
    whole = [own for own in frame.columns if own.strip() == name]
    return functions.col(".".join("`" + part.replace("`", "``") + "`" for part in whole or name.split(".")))


def _as_text(column: Column) -> Column:
    """Values that behaviorc reads as the same must have one hash: it takes no notice of spaces at either end."""
    text = functions.regexp_replace(column.cast("string"), r"(?U)^\s+|\s+$", "")
    return functions.when(text.isNull() | (text == "NaN"), "").otherwise(text)


def _field(field: pyarrow.Field, kept: dict[str, types.DataType]) -> types.StructField:
    if pyarrow.types.is_string(field.type):
        return types.StructField(field.name, types.StringType())
    made = {"int64": types.LongType(), "double": types.DoubleType(), "binary": types.BinaryType()}
    return types.StructField(field.name, kept[field.name] if field.name in kept else made[str(field.type)])
