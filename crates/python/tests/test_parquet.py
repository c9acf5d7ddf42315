"""Parquet as other tools write it, and ours as they read it."""

import behaviorc
import duckdb
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest
from conftest import CARRIES, RULES, command, found


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_each_compression(tmp_path, pack, rows, compression):
    pyarrow.parquet.write_table(rows, tmp_path / "a.parquet", compression=compression, row_group_size=2)
    assert found(pack.instances(tmp_path / "a.parquet")) == CARRIES


@pytest.mark.parametrize(
    "write",
    [
        lambda rows, to: pyarrow.dataset.write_dataset(
            rows, to, format="parquet", partitioning=["action", "session"], partitioning_flavor="hive"
        ),
        lambda rows, to: polars.from_arrow(rows).write_parquet(to, partition_by="session"),
        lambda rows, to: duckdb.sql(f"COPY rows TO '{to}' (FORMAT parquet, PARTITION_BY (actor))"),
        lambda rows, to: rows.to_pandas().to_parquet(to, partition_cols=["object"]),
    ],
)
def test_a_partitioned_folder_is_one_table(tmp_path, pack, rows, write):
    rows = rows.set_column(4, "object", [["a/b c", "a/b c", None, "a/b c", "a/b c"]])
    write(rows, tmp_path / "lake")
    assert sorted(found(pack.instances(tmp_path / "lake"))) == [(*carry[:-1], "a/b c") for carry in CARRIES]


def test_old_timestamps_and_nested_columns(tmp_path):
    pack = behaviorc.Pack.from_text('t($w) within 5s : hit("by.name": $w, tags: fire) hit("by.name": $w) ;')
    rows = pyarrow.table(
        {
            "time": pyarrow.array([1_780_000_000, 1_780_000_002], pyarrow.timestamp("s")),
            "action": ["hit", "hit"],
            "by": [{"name": "ann", "level": 3}] * 2,
            "tags": [["ice", "fire"], None],
        }
    )
    pyarrow.parquet.write_table(rows, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert pack.instances(tmp_path / "a.parquet").select(["start", "duration", "w"]).to_pylist() == [
        {"start": 1_780_000_000, "duration": 2, "w": "ann"}
    ]


def test_other_tools_read_what_the_command_writes(tmp_path, pack, rows):
    (tmp_path / "a.bhv").write_text(RULES)
    pyarrow.parquet.write_table(rows, tmp_path / "a.parquet")
    for line, expected in [
        ("compile", pack.compile(rows)),
        ("compile --format instances", pack.instances(rows).drop_columns("file")),
        ("stats", pack.stats(rows)),
        ("goals", pack.goals(rows)),
    ]:
        command(*line.split(), "-g", "a.bhv", "a.parquet", "-o", "out.parquet", cwd=tmp_path)
        out = str(tmp_path / "out.parquet")
        for read in [pyarrow.parquet.read_table(out), polars.read_parquet(out), duckdb.read_parquet(out)]:
            assert pyarrow.table(read).select(expected.column_names).to_pylist() == expected.to_pylist()


@pytest.mark.filterwarnings("ignore::behaviorc.InputWarning")
def test_no_damage_to_a_file_gets_past_as_anything_but_an_error(tmp_path, pack, rows, capfd):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(rows, path, store_schema=False, write_statistics=False)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            pack.compile(path)
        except behaviorc.Error as error:
            assert "has a bug" not in str(error)
            refused += 1
    assert refused > 50
    assert capfd.readouterr().err == ""
