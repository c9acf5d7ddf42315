"""Times the Python package, Parquet and Spark beside their peers, and prints the rows of a table.

`cargo xtask bench` runs this. It fails unless every way gives the same instances.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import behaviorc
import behaviorc.spark
import numpy
import polars
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from chdb.session import Session
from pyspark.sql import SparkSession

from peers import QUERIES

RULES = Path(__file__).with_name("three-queries.bhv")
ROUNDS = 5
KEYS = ["session", "actor", "action", "object", "target", "at"]

Job = Callable[[], object]


def fastest(jobs: dict[str, Job]) -> dict[str, float]:
    """The jobs take turns, and each keeps its least seconds."""
    least = dict.fromkeys(jobs, math.inf)
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            least[name] = min(least[name], time.perf_counter() - start)
    return least


def shuffled_together(table: pyarrow.Table) -> pyarrow.Table:
    """Each row is of a session drawn at random, and each session's rows keep their order."""
    sessions = table["session"].combine_chunks().dictionary_encode().indices.to_numpy()
    places = numpy.arange(len(table))
    turns = numpy.random.default_rng(1).permutation(sessions)
    places[numpy.argsort(turns, kind="stable")] = numpy.argsort(sessions, kind="stable")
    return table.take(places)


def with_dictionaries(table: pyarrow.Table) -> pyarrow.Table:
    return pyarrow.table(
        {name: table[name].dictionary_encode() if name in KEYS else table[name] for name in table.column_names}
    )


def clickhouse(database: Session, path: Path) -> Job:
    """Counts the matches in a table in memory, whose text is in dictionaries."""
    columns = ", ".join(f"toLowCardinality(ifNull(`{name}`, '')) AS `{name}`" for name in KEYS)
    source = f"SELECT rowNumberInAllBlocks() AS position, {columns} FROM file('{path}', Parquet)"
    database.query("SET max_threads = 1, input_format_parquet_preserve_order = 1")
    database.query(f"CREATE TABLE {path.stem} ENGINE = Memory AS {source}")

    def count() -> int:
        queries = (query.sql().replace("FROM steps", f"FROM {path.stem}") for query in QUERIES)
        return sum(int(str(database.query(query, "CSV"))) for query in queries)

    return count


def polars_windows(table: pyarrow.Table) -> Job:
    """Counts the rows that end a run of a query's steps, among those that have its key."""
    frame = polars.DataFrame(table.select(KEYS)).with_columns(polars.all().cast(polars.Categorical)).rechunk()

    def count() -> int:
        found = 0
        for query in QUERIES:
            steps = [polars.sql_expr(step).fill_null(False) for step in query.steps]
            key = query.key.replace("`", "").split(", ")
            ends = polars.all_horizontal(step.shift(back) for back, step in enumerate(reversed(steps))).over(key)
            found += frame.lazy().filter(polars.any_horizontal(steps)).select(ends.sum()).collect().item()
        return found

    return count


def command(source: Path, to: Path) -> None:
    program = Path(sys.executable).with_name("behaviorc")
    subprocess.run([program, "compile", "-g", RULES, source, "--format=instances", "--threads=1", "-o", to], check=True)


def in_order(instances: pyarrow.Table) -> pyarrow.Table:
    return instances.drop_columns("file").sort_by([("session", "ascending"), ("id", "ascending")])


def measure(table: pyarrow.Table, path: Path, database: Session, spark: SparkSession) -> list[str]:
    """The cells of one column. `path` is where the table's files go, but for their endings."""
    csv, parquet, out = path.with_suffix(".csv"), path.with_suffix(".parquet"), path.with_suffix(".out")
    polars.DataFrame(table).write_csv(csv)
    pyarrow.parquet.write_table(table, parquet)
    pack, encoded = behaviorc.Pack.load(RULES), with_dictionaries(table)
    expected = in_order(pack.instances(table))
    on_spark = behaviorc.spark.instances(spark.read.parquet(str(parquet)), pack)
    for other in [pack.instances(encoded), pack.instances(csv), pack.instances(parquet), on_spark.toArrow()]:
        assert in_order(other) == expected
    peers = {"clickhouse": clickhouse(database, parquet), "polars": polars_windows(table)}
    print(f"{len(expected)} instances; matches:", {name: count() for name, count in peers.items()}, file=sys.stderr)
    seconds = fastest(
        {
            "dictionaries": partial(pack.instances, encoded, threads=1),
            "text": partial(pack.instances, table, threads=1),
            **peers,
            "parquet": partial(pack.instances, parquet, threads=1),
            "csv": partial(pack.instances, csv, threads=1),
            "parquet command": partial(command, parquet, path.with_suffix(".out.parquet")),
            "csv command": partial(command, csv, out),
        }
    )
    seconds |= fastest({"spark": partial(on_spark.write.parquet, str(path), mode="overwrite")})

    def cell(own: str, peer: str) -> str:
        rate, peers = (len(table) / seconds[name] / 1e6 for name in (own, peer))
        return f"{rate:.1f}, {peers:.1f}: {rate / peers:.2f}"

    return [cell(own, peer) for _, _, own, peer in ROWS]


ROWS = [
    ("`instances`, from Arrow with dictionaries", "ClickHouse, in memory", "dictionaries", "clickhouse"),
    ("the same, from plain text columns", "ClickHouse, in memory", "text", "clickhouse"),
    ("`instances`, from Arrow with dictionaries", "Polars", "dictionaries", "polars"),
    ("`instances`, from Parquet", "the same, from CSV", "parquet", "csv"),
    ("the command, from Parquet to Parquet", "the same, from CSV to CSV", "parquet command", "csv command"),
    ("Spark on two cores, from Parquet to Parquet", "the command, on one", "spark", "parquet command"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file of Overcooked games")
    options = pyarrow.csv.ConvertOptions(column_types={"session": "string"}, strings_can_be_null=True)
    table = pyarrow.csv.read_csv(parser.parse_args().table, convert_options=options).combine_chunks()
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.master": "local[2]", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with tempfile.TemporaryDirectory() as folder, SparkSession.builder.config(map=settings).getOrCreate() as spark:
        database = Session()
        together = measure(table, Path(folder, "together"), database, spark)
        mixed = measure(shuffled_together(table), Path(folder, "mixed"), database, spark)
    for (job, peer, _, _), *cells in zip(ROWS, together, mixed, strict=True):
        print(f"| {job} | {peer} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
