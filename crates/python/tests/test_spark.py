"""Spark, in local mode with two workers, gives what one process does."""

import os
import random
import re
import sys

import behaviorc
import behaviorc.spark
import pyarrow
import pyarrow.csv
import pyarrow.parquet
import pytest
from conftest import ROOT, command
from pyspark import TaskContext
from pyspark.sql import SparkSession, functions

RESTAURANT = ROOT / "grammars/restaurant"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        # Each task may fail twice.
        "spark.master": "local[2,3]",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture(scope="module")
def restaurant():
    return behaviorc.Pack.load(RESTAURANT)


@pytest.fixture(scope="module")
def dinners(restaurant):
    """Four copies of the sample games, shuffled together. Each session's rows keep their order."""
    rows = restaurant.compile(ROOT / "fixtures/restaurant").drop_columns("task").to_pylist()
    games = {}
    for copy in range(4):
        for row in rows:
            own = {**row, "session": f"{copy}-{row['session']}", "time": float(row["time"])}
            games.setdefault(own["session"], []).append(own)
    turns = [name for name, game in games.items() for _ in game]
    random.Random(1).shuffle(turns)
    mixed = pyarrow.Table.from_pylist([games[name].pop(0) for name in turns])
    return mixed.append_column("n", pyarrow.array(range(len(mixed))))


def in_order(instances):
    return instances.drop_columns("file").sort_by([("session", "ascending"), ("id", "ascending")]).to_pylist()


def test_python_spark_parquet_and_csv_agree(spark, restaurant, dinners, tmp_path):
    pyarrow.csv.write_csv(dinners, tmp_path / "a.csv")
    pyarrow.parquet.write_table(dinners, tmp_path / "a.parquet", row_group_size=500)
    frame = spark.read.parquet(str(tmp_path / "a.parquet"))
    expected = in_order(restaurant.instances(tmp_path / "a.csv", abandoned=True))
    assert len(expected) > 400
    assert in_order(restaurant.instances(tmp_path / "a.parquet", abandoned=True)) == expected
    assert in_order(restaurant.instances(dinners, abandoned=True)) == expected
    assert in_order(behaviorc.spark.instances(frame, restaurant, abandoned=True).toArrow()) == expected


def test_rows_get_their_labels_in_any_order_if_that_is_given(spark, restaurant, dinners):
    frame = spark.createDataFrame(dinners).orderBy(functions.rand(1))
    compiled = behaviorc.spark.compile(frame, restaurant, order="n").orderBy("n").toArrow()
    assert compiled.to_pylist() == restaurant.compile(dinners).to_pylist()


def test_a_task_that_fails_part_way_and_is_retried_changes_nothing(spark, restaurant, dinners, tmp_path):
    def fail_at_first(stage):
        def each_partition(batches):
            for batch in batches:
                yield batch
                if TaskContext.get().attemptNumber() == 0:
                    (tmp_path / stage).touch()
                    raise OSError("this worker is lost")

        return each_partition

    frame = spark.createDataFrame(dinners)
    instances = behaviorc.spark.instances(frame.mapInArrow(fail_at_first("before"), frame.schema), restaurant)
    retried = instances.mapInArrow(fail_at_first("after"), instances.schema)
    retried.write.parquet(str(tmp_path / "out"))
    assert (tmp_path / "before").exists() and (tmp_path / "after").exists()
    assert in_order(pyarrow.parquet.read_table(tmp_path / "out")) == in_order(restaurant.instances(dinners))


def test_libraries_are_built_by_partition_and_merged(spark, restaurant, dinners, tmp_path):
    behaviorc.spark.build_library(spark.createDataFrame(dinners), restaurant, tmp_path / "spark.bhvl")
    behaviorc.build_library(dinners, tmp_path / "one.bhvl", restaurant)
    merged, whole = (command("library", "export", tmp_path / name).stdout for name in ["spark.bhvl", "one.bhvl"])
    assert sorted(merged.splitlines()) == sorted(whole.splitlines())
    assert "w_serves_food#" in merged


def test_sessions_are_found_as_the_pack_finds_them_and_types_are_kept(spark, pack):
    rows = [((name,), second, verb, "ann", "cup") for name in "abcdef" for second, verb in [(1, "lift"), (3, "drop")]]
    rows = [((f" {match[0]}" if second == 1 else match[0],), second, *rest) for match, second, *rest in rows]
    frame = spark.createDataFrame(rows, "match struct<id: string>, s int, action string, actor string, object string")
    frame = frame.withColumn("time", functions.timestamp_seconds("s"))
    compiled = behaviorc.spark.compile(frame, pack, map={"session": "match.id"})
    assert compiled.dtypes == [*frame.dtypes, ("task", "string")]
    assert [row.task for row in compiled.collect()] == ["carry#1"] * 12
    with pytest.raises(behaviorc.Error, match="which session"):
        behaviorc.spark.instances(frame, pack)


def test_a_partition_is_cut_only_between_sessions(monkeypatch):
    monkeypatch.setattr(behaviorc.spark, "_ROWS_AT_ONCE", 2)
    batches = [pyarrow.record_batch({behaviorc.spark._SESSION: own}) for own in [[1, 1], [1], [1, 2], [2], [3, 4]]]
    cut = [rows[0].to_pylist() for rows in behaviorc.spark._whole_sessions(batches)]
    assert cut == [[1, 1, 1, 1], [2, 2], [3, 4]]


def test_the_manual_prints_what_it_shows(spark, capsys):
    examples = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) == 3
    names = {"spark": spark}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out.rstrip() == shown.rstrip()
