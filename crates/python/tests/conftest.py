import subprocess
import sys
from pathlib import Path

import behaviorc
import pyarrow
import pytest

ROOT = Path(__file__).parents[3]
RULES = "carry($who, $what) within 1m : lift(actor: $who, object: $what) drop(actor: $who, object: $what) ;"


@pytest.fixture
def pack():
    return behaviorc.Pack.from_text(RULES)


@pytest.fixture
def rows():
    """Ann carries a cup in each of two games, whose rows take turns. Bob only lifts."""
    return pyarrow.table(
        {
            "session": ["a", "b", "a", "b", "a"],
            "time": [1.0, 1.5, 2.0, 4.0, 3.5],
            "actor": ["ann", "ann", "bob", "ann", "ann"],
            "action": ["lift", "lift", "lift", "drop", "drop"],
            "object": ["cup", "cup", "pot", "cup", "cup"],
        }
    )


def command(*words, cwd=None, status=0):
    """Runs the command that the wheel installed."""
    ran = subprocess.run([Path(sys.executable).with_name("behaviorc"), *words], cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == status, ran.stderr
    return ran


def found(instances):
    return [(row["session"], row["id"], row["duration"], row["who"], row["what"]) for row in instances.to_pylist()]


CARRIES = [("a", "carry#1", 2.5, "ann", "cup"), ("b", "carry#1", 2.5, "ann", "cup")]
