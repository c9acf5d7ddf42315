"""Times a peer on one thread, and prints its events a second and how many things it found.

`cargo xtask bench` runs this. Each peer is imported only when it is asked for.
"""

import argparse
import csv
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

RUNS = 3

Row = dict[str, str]


@dataclass(frozen=True)
class Measurement:
    events_a_second: float
    found: int


def measure(events: int, job: Callable[[], int]) -> Measurement:
    """The fastest of a few runs of `job`, which returns how many things it found."""
    least, found = math.inf, 0
    for _ in range(RUNS):
        start = time.perf_counter()
        found = job()
        least = min(least, time.perf_counter() - start)
    return Measurement(events / least, found)


@dataclass(frozen=True)
class Query:
    """Steps that must come in order, among the rows that agree on `key`."""

    key: str
    steps: tuple[str, ...]

    def sql(self) -> str:
        pattern = "".join(f"(?{number})" for number, _ in enumerate(self.steps, 1))
        any_step = " OR ".join(f"({step})" for step in self.steps)
        return f"""
            SELECT sum(matches) FROM (
                SELECT sequenceCount('{pattern}')(position, {", ".join(self.steps)}) AS matches
                FROM steps WHERE {any_step} GROUP BY {self.key}
            )"""


# The same as three-queries.bhv.
QUERIES = (
    Query("session, `at`", ("action = 'chop'", "action = 'cut'", "action = 'pickup' AND target = 'cutboard'")),
    Query("session, `at`", ("action = 'cook'", "action = 'pickup'")),
    Query("session, actor, object", ("action = 'pickup'", "action = 'put'")),
)
QUERIED_VERBS = ("chop", "cut", "cook", "pickup", "put")


def clickhouse(table: Path) -> Measurement:
    """Counts the matches of the three queries in Overcooked games, from the file, which is read once for all three."""
    from chdb.session import Session

    with table.open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        # Given the columns' types, ClickHouse spends no time on guessing them.
        structure = ", ".join(f"`{column}` String" for column in next(rows))
        events = sum(1 for _ in rows)
    path = str(table).replace("\\", "\\\\").replace("'", "\\'")
    load = f"""
        CREATE OR REPLACE TABLE steps ENGINE = Memory AS
        SELECT * FROM (
            SELECT rowNumberInAllBlocks() AS position, session, actor, action, object, target, `at`
            FROM file('{path}', CSVWithNames, '{structure}')
        ) WHERE action IN {QUERIED_VERBS}"""
    database = Session()
    database.query("SET max_threads = 1, max_insert_threads = 1, input_format_parallel_parsing = 0")

    def count_matches() -> int:
        database.query(load)
        return sum(int(str(database.query(query.sql(), "CSV"))) for query in QUERIES)

    return measure(events, count_matches)


def crfsuite(table: Path) -> Measurement:
    """Tags the sensor events of two-residents.csv with tasks. Neither training nor making the features is timed."""
    import pycrfsuite

    sessions: dict[str, list[Row]] = {}
    with table.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            sessions.setdefault(row["session"], []).append(row)
    sequences = [pycrfsuite.ItemSequence(features(rows)) for rows in sessions.values()]

    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.5, "max_iterations": 100}, verbose=False)
    for sequence, rows in zip(sequences, sessions.values(), strict=True):
        trainer.append(sequence, [innermost_task(row) for row in rows])
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder) / "model")
        trainer.train(model)
        tagger.open(model)

    def count_tags() -> int:
        return sum(len(tagger.tag(sequence)) for sequence in sequences)

    return measure(sum(len(rows) for rows in sessions.values()), count_tags)


def innermost_task(row: Row) -> str:
    task = row["task"].split("/")[-1].split("#")[0]
    return "OTHER" if task in ("", "?") else task


def features(rows: list[Row]) -> list[list[str]]:
    """For each event: what it is, the pause before it, its nearest neighbours in order, and further ones as bags."""
    nearest, furthest = 2, 8
    edge = ["none"] * furthest
    tokens = edge + [f"{row['action']} {row['object']}" for row in rows] + edge
    # Before Python 3.11, `fromisoformat` refuses most lengths of fraction.
    times = [datetime.fromisoformat(row["time"][:19]).timestamp() + float("0" + row["time"][19:]) for row in rows]
    described = []
    for position, row in enumerate(rows):
        at = position + furthest
        pause = abs(times[position] - times[max(position - 1, 0)])
        own = ["always", f"verb {row['action']}", f"object {row['object']}", f"pause {int(4 * pause).bit_length()}"]
        own.append(f"bigram {tokens[at - 1]} {tokens[at]}")
        own += [f"token {offset} {tokens[at + offset]}" for offset in range(-nearest, nearest + 1)]
        own += [f"earlier {token}" for token in sorted(set(tokens[at - furthest : at]))]
        own += [f"later {token}" for token in sorted(set(tokens[at + 1 : at + 1 + furthest]))]
        described.append(own)
    return described


def main() -> None:
    peers = {"clickhouse": clickhouse, "crfsuite": crfsuite}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("table", type=Path, help="a CSV file")
    arguments = parser.parse_args()
    measurement = peers[arguments.peer](arguments.table)
    print(round(measurement.events_a_second), measurement.found)


if __name__ == "__main__":
    main()
