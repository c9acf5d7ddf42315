"""A set of rules, and all that can be asked with one."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from . import _native
from ._calls import Logs, Path, Reading, call
from ._timeline import Timeline

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Unpack


class Pack:
    """A set of rules. It never changes, even if its files do. Threads can share it, and it can be pickled."""

    def __init__(self, native: _native.Pack) -> None:
        if not isinstance(native, _native.Pack):
            raise TypeError("make a pack with `Pack.load(path)` or `Pack.from_text(rules)`")
        self._native = native

    @classmethod
    def load(cls, path: Path) -> Pack:
        """Loads a folder of `.bhv` or `.hddl` files, or one such file."""
        return cls(_load(path))

    @classmethod
    def from_text(cls, rules: str, settings: str = "") -> Pack:
        """Loads the text of one `.bhv` file, with `settings` as its `pack.toml`."""
        return cls(_from_files("pack", {"pack/rules.bhv": rules.encode(), "pack/pack.toml": settings.encode()}))

    @property
    def tasks(self) -> list[str]:
        """The names of its tasks, in order."""
        return self._native.tasks()

    def compile(self, logs: Logs, **reading: Unpack[Reading]) -> pyarrow.Table:
        """The rows of `logs` in their order, with `task` filled in. It is null for noise."""
        return call("compile", self._native, logs, reading, format="parquet").table()

    def instances(self, logs: Logs, abandoned: bool = False, **reading: Unpack[Reading]) -> pyarrow.Table:
        """A row for each instance in every layer and, if asked, for each attempt that was `abandoned`."""
        return call("compile", self._native, logs, reading, format="instances", abandoned=abandoned).table()

    def stats(
        self,
        logs: Logs,
        *,
        by: str | None = None,
        compare: str | None = None,
        lone: bool = False,
        **reading: Unpack[Reading],
    ) -> pyarrow.Table:
        """How often each task is begun and finished, and how long it takes, for each value of `by`.

        With `compare`, such as `"build"` or `"build=1.2,1.3"`, it has the differences between two cohorts.
        With `lone`, every lone first step counts as an attempt.
        """
        return call("stats", self._native, logs, reading, format="parquet", by=by, compare=compare, lone=lone).table()

    def funnel(
        self, logs: Logs, *, by: str | None = None, lone: bool = False, **reading: Unpack[Reading]
    ) -> pyarrow.Table:
        """A row for each step after which a task is given up, with how many were, and why."""
        return call("stats", self._native, logs, reading, format="funnel", by=by, lone=lone).table()

    def goals(
        self, logs: Logs, *, value: str | None = None, top: int | None = None, **reading: Unpack[Reading]
    ) -> pyarrow.Table:
        """What players may be attempting at the end of each session: all goals, or those that have `value`."""
        return call("goals", self._native, logs, reading, format="parquet", top=top, **{"for": value}).table()

    def timeline(self, logs: Logs, **reading: Unpack[Reading]) -> Timeline:
        """A page with a timeline of each session, which a notebook shows inline."""
        return Timeline(call("compile", self._native, logs, reading, format="html").text.decode())

    def recognizer(
        self, guards: Mapping[str, Callable[..., object]] | None = None, *, saved: bytes | None = None
    ) -> _native.Recognizer:
        """A recognizer for one live game, which goes on from `saved` if that is given.

        Each of `guards` is called with the values of that guard's arguments, and says whether it holds.
        """
        return _native.Recognizer(self._native, dict(guards or {}), saved)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, self._native.files()

    def __repr__(self) -> str:
        return f"<Pack of {', '.join(self.tasks)}>"


# A warning is shown at the line that is two calls above the native one, so each of those goes through a function.
def _load(path: Path) -> _native.Pack:
    return _native.Pack.load(os.fspath(path))


def _from_files(path: str, files: dict[str, bytes]) -> _native.Pack:
    return _native.Pack.from_files(path, files)


def _unpickle(path: str, files: dict[str, bytes]) -> Pack:
    # Whoever first loaded it has been warned.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", _native.InputWarning)
        return Pack(_from_files(path, files))
