"""Infers the tasks that players are pursuing from what they do and say.

    pack = behaviorc.Pack.load("grammars/restaurant")
    pack.instances(frame).to_pandas()

Each function does what the command of that name does, with the same code, checks and messages.
"""

from ._actions import Distances, distances
from ._calls import Logs, Reading
from ._corpus import build_library, evaluate, learn, merge_libraries
from ._native import VERSION, Error, Goal, InputWarning, NextStep, Recognizer, Task, Update
from ._pack import Pack
from ._timeline import Timeline

__version__ = VERSION

__all__ = [
    "Distances",
    "Error",
    "Goal",
    "InputWarning",
    "Logs",
    "NextStep",
    "Pack",
    "Reading",
    "Recognizer",
    "Task",
    "Timeline",
    "Update",
    "build_library",
    "distances",
    "evaluate",
    "learn",
    "merge_libraries",
]
