"""Tables as analysts have them give the right result, or an exception that names the column."""

import datetime
import decimal
import uuid

import behaviorc
import duckdb
import numpy
import pandas
import polars
import pyarrow
import pyarrow.compute
import pytest
from conftest import CARRIES, found


def changed(rows, **columns):
    return pyarrow.table({**{name: rows[name] for name in rows.column_names}, **columns})


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows,
        lambda rows: rows.to_reader(2),
        lambda rows: rows.to_batches()[0],
        lambda rows: rows.to_pandas(),
        lambda rows: rows.to_pandas().astype({"actor": "category", "action": "category", "session": object}),
        lambda rows: rows.to_pandas().set_index("session"),
        lambda rows: polars.from_arrow(rows),
        lambda rows: polars.from_arrow(rows).with_columns(polars.col("action").cast(polars.Categorical), nothing=None),
        lambda rows: polars.from_arrow(rows).with_columns(polars.col("action").cast(polars.Enum(["drop", "lift"]))),
        lambda rows: duckdb.from_arrow(rows),
        lambda rows: pyarrow.concat_tables([rows.slice(0, 0), rows.slice(0, 3), rows.slice(3, 0), rows.slice(3)]),
        lambda rows: pyarrow.concat_tables([rows, rows]).combine_chunks().slice(5),
        lambda rows: changed(rows, actor=pyarrow.compute.run_end_encode(rows["actor"])),
    ],
)
def test_any_table_with_arrows_interface(pack, rows, convert):
    assert found(pack.instances(convert(rows))) == CARRIES
    assert pack.compile(convert(rows))["task"].to_pylist() == ["carry#1", "carry#1", None, "carry#1", "carry#1"]


def test_rows_keep_their_types_and_their_memory(pack, rows):
    rows = changed(rows, hp=pyarrow.array([[1], None, [], [2, 3], [4]]), task=[1, 2, 3, 4, 5], after=[True] * 5)
    compiled = pack.compile(rows)
    assert compiled.drop_columns("task") == rows.drop_columns("task")
    assert compiled.column_names == rows.column_names
    assert compiled["actor"].chunk(0).buffers()[2].address == rows["actor"].chunk(0).buffers()[2].address


def test_a_pandas_frame_gets_its_index_back(pack, rows):
    frame = rows.to_pandas().set_axis([9, 3, 7, 1, 5])
    assert pack.compile(frame).to_pandas()["task"].isna().to_dict() == {9: False, 3: False, 7: True, 1: False, 5: False}


@pytest.mark.parametrize(
    "times",
    [
        lambda millis: pyarrow.array(millis, pyarrow.duration("ms")),
        lambda millis: pyarrow.array(millis, pyarrow.time32("ms")),
        lambda millis: pyarrow.array([decimal.Decimal(own) / 1000 for own in millis]),
        lambda millis: pyarrow.array([own / 1000 for own in millis], pyarrow.float32()),
        lambda millis: pyarrow.array([1_780_000_000_000 + own for own in millis]),
        lambda millis: pyarrow.array([own * 10**6 for own in millis], pyarrow.timestamp("ns")),
        lambda millis: pyarrow.array([own - 10**12 for own in millis], pyarrow.timestamp("ms", "Asia/Tokyo")),
        # The clocks go back in Paris between the lift and the drop.
        lambda millis: pyarrow.array(
            [1_792_889_998_000 + own for own in millis], pyarrow.timestamp("ms", "Europe/Paris")
        ),
    ],
)
def test_times_of_any_type(pack, rows, times):
    assert found(pack.instances(changed(rows, time=times([1000, 1500, 2000, 4000, 3500])))) == CARRIES


def test_a_date_is_given_in_seconds_since_1970(pack, rows):
    noon = datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
    times = [noon + datetime.timedelta(seconds=own) for own in rows["time"].to_pylist()]
    assert pack.instances(changed(rows, time=times))["start"][0].as_py() == noon.timestamp() + 1


def test_ids_are_whole_though_pandas_has_made_them_floats(pack, rows):
    frame = rows.to_pandas().assign(actor=[7, 7, numpy.nan, 7, 7])
    assert pack.instances(frame)["who"].to_pylist() == ["7", "7"]


def test_ids_that_floats_cannot_tell_apart_are_warned_of(pack, rows):
    with pytest.warns(behaviorc.InputWarning, match="`actor` has floats so large"):
        pack.instances(changed(rows, actor=[76561198000000001.0] * 5))


def test_a_uuid_is_spelled_as_ever(pack, rows):
    who = uuid.UUID(int=0x1234 << 100)
    assert pack.instances(changed(rows, actor=pyarrow.array([who.bytes] * 5, pyarrow.uuid())))["who"][0].as_py() == str(
        who
    )


def test_nulls_and_nans_are_no_values_and_so_bind_nothing(pack, rows):
    for missing in [pyarrow.array([float("nan")] * 5), pyarrow.nulls(5), pyarrow.nulls(5, pyarrow.string())]:
        with pytest.warns(behaviorc.InputWarning, match="`actor`"):
            assert pack.instances(changed(rows, actor=missing)).num_rows == 0


@pytest.mark.parametrize("nothing", [None, float("nan"), float("inf")])
def test_a_row_with_no_time_is_refused_by_its_number(pack, rows, nothing):
    with pytest.raises(behaviorc.Error, match=r"(?s)time.*<table>:4"):
        pack.instances(changed(rows, time=pyarrow.array([1, 1.5, 2, nothing, 3.5])))


def test_a_row_with_nothing_to_say_is_refused(pack, rows):
    with pytest.raises(behaviorc.Error, match=r"(?s)action.*<table>:3"):
        pack.compile(changed(rows, action=["lift", "lift", None, "drop", "drop"], object=["a", "a", None, "a", "a"]))


def test_structs_lists_and_maps_are_read_as_json_would_be():
    pack = behaviorc.Pack.from_text('hit($who) : hit("by.name": $who, tags: fire, "extra.hp" > 3) ;')
    rows = pyarrow.table(
        {
            "action": ["hit"] * 5,
            "by": [{"name": "x"}, {"name": "ann"}, None, {"name": "cy"}, {"name": "di"}],
            "tags": [["fire"], ["ice", "fire"], ["fire"], ["ice"], ["fire"]],
            "extra": pyarrow.array([{"hp": hp} for hp in [9, 9, 9, 9, 4]], pyarrow.map_("string", "int64")),
        }
    )
    assert pack.instances(rows.slice(1))["who"].to_pylist() == ["ann", "di"]


def test_an_empty_table_gives_an_empty_one_with_all_the_columns(pack, rows):
    for empty in [rows.slice(0, 0), rows.schema.empty_table(), rows.to_pandas().iloc[:0]]:
        with pytest.warns(behaviorc.InputWarning, match="no events"):
            assert pack.instances(empty) == pack.instances(rows).slice(0, 0)
            assert pack.compile(empty).column_names == [*rows.column_names, "task"]


def test_what_cannot_be_read_is_named(pack, rows):
    union = pyarrow.UnionArray.from_sparse(pyarrow.array([0] * 5, pyarrow.int8()), [pyarrow.array([1] * 5)])
    cases = [
        (changed(rows, actor=union), "`actor`"),
        (changed(rows, Actor=rows["actor"]), "`Actor`"),
        (rows.drop_columns("action"), "`action`"),
        (rows.to_pandas().assign(time=pandas.period_range("2026-03-01", periods=5, freq="min")), "`time`"),
        (rows.to_pandas().assign(object=pandas.Series([1, "cup", 2.5, None, b""], dtype=object)), "column object"),
    ]
    for table, name in cases:
        with pytest.raises(behaviorc.Error, match=name):
            pack.instances(table)
    for other in [polars.from_arrow(rows).lazy(), rows.to_pylist(), 7, []]:
        with pytest.raises(TypeError, match="cannot read logs"):
            pack.instances(other)


def test_many_bad_rows_make_a_short_message():
    pack = behaviorc.Pack.from_text("t : lift() ;")
    rows = pyarrow.table({"time": ["1"] + ["soon"] * 5000, "action": ["lift"] * 5001})
    with pytest.raises(behaviorc.Error, match=r"and 4990 more errors$") as raised:
        pack.instances(rows)
    assert len(str(raised.value)) < 5000


def test_a_games_own_names(pack, rows):
    own = pyarrow.table(
        {
            "match": [{"id": name} for name in rows["session"].to_pylist()],
            "ms": [1000, 1500, 2000, 4000, 3500],
            "player": rows["actor"],
            "event": rows["action"],
        }
    )
    names = {"session": "match.id", "time": "ms", "actor": "player", "action": "event"}
    assert found(pack.instances(own, map=names, time="ms", constant={"object": "cup"})) == CARRIES
    with pytest.raises(behaviorc.Error, match="fortnights"):
        pack.instances(own, map=names, time="fortnights")
    with pytest.raises(TypeError, match="`output`"):
        pack.instances(rows, output="a.csv")
