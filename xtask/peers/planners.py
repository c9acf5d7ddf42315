"""Counts the small problems that planners solve: `planners.py BINARY...` tries each behaviorc, and pyperplan.

The problems are drawn at random for the domains of fixtures/actions/problems, ten sizes of each, and all have a plan.
behaviorc has its default budget and depth. pyperplan is greedy best-first search with the FF heuristic.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from random import Random

DOMAINS = Path(__file__).resolve().parents[2] / "fixtures/actions/problems"
SECONDS = 10

# Its objects, its start and its goals.
Problem = tuple[str, list[str], list[str]]


def names(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(count)]


def both_ways(link: str, pairs: list[tuple[str, str]]) -> list[str]:
    return [f"({link} {a} {b})" for pair in pairs for a, b in (pair, pair[::-1])]


def towers(size: int, dice: Random) -> Problem:
    crates = names("c", 3 + size)

    def stacked() -> list[str]:
        order, cut = dice.sample(crates, len(crates)), dice.randint(1, len(crates) - 1)
        ends = [fact for own in (order[:cut], order[cut:]) for fact in (f"(topmost {own[0]})", f"(grounded {own[-1]})")]
        return ends + [f"(over {a} {b})" for own in (order[:cut], order[cut:]) for a, b in pairwise(own)]

    return f"{' '.join(crates)} - crate", [*stacked(), "(idle)"], [fact for fact in stacked() if "over" in fact]


def carts(size: int, dice: Random) -> Problem:
    towns, loads, drays = names("t", 3 + size // 2), names("l", 1 + size), names("d", 2)
    start = both_ways("road", [(town, dice.choice(towns[:at])) for at, town in enumerate(towns) if at])
    start += [fact for dray in drays for fact in (f"(empty {dray})", f"(parked {dray} {dice.choice(towns)})")]
    here, there = ([f"(lies {load} {dice.choice(towns)})" for load in loads] for _ in range(2))
    return f"{' '.join(towns)} - town {' '.join(loads)} - load {' '.join(drays)} - cart", start + here, there


def slides(size: int, dice: Random) -> Problem:
    cells, tiles = names("c", 9), names("t", 8)
    sides = [(a, b) for a in range(9) for b in (a + 1, a + 3) if b < 9 and (b == a + 3 or b % 3)]
    board, before = [*tiles, ""], -1
    for _ in range(3 * size + 2):
        gap = board.index("")
        other = dice.choice([a + b - gap for a, b in sides if gap in (a, b) and a + b - gap != before])
        board[gap], board[other], before = board[other], "", gap
    start = [f"(fills {tile} {cell})" if tile else f"(gap {cell})" for tile, cell in zip(board, cells, strict=True)]
    start += both_ways("beside", [(cells[a], cells[b]) for a, b in sides])
    goals = [f"(fills {tile} {cell})" for tile, cell in zip(tiles, cells, strict=False)]
    return f"{' '.join(tiles)} - tile {' '.join(cells)} - cell", start, goals


def vaults(size: int, dice: Random) -> Problem:
    rooms = names("r", 3 + size)
    start = ["(inside r0)", "(unlocked r0)", "(unladen)"]
    for at, room in list(enumerate(rooms))[1:]:
        start += both_ways("door", [(room, dice.choice(rooms[:at]))])
        start += [f"(opens k{room} {room})", f"(kept k{room} {dice.choice(rooms[max(at - 2, 0) : at])})"]
    objects = f"{' '.join(rooms)} - room {' '.join(f'k{room}' for room in rooms[1:])} - key"
    return objects, start, [f"(kept k{rooms[-1]} r0)", f"(inside {rooms[-1]})"]


def solves(command: list[str | Path], solution: Path | None) -> bool:
    """pyperplan's exit status says nothing, but it leaves a `solution`."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return False
    return solution.exists() if solution else done.returncode == 0


def main() -> None:
    pyperplan = shutil.which("pyperplan") or sys.exit("install pyperplan, from requirements.txt")
    makers: list[Callable[[int, Random], Problem]] = [towers, carts, slides, vaults]
    planners = [*sys.argv[1:], pyperplan]
    print(f"| domain | {' | '.join(Path(planner).name for planner in planners)} |\n|{'---|' * (len(planners) + 1)}")
    with tempfile.TemporaryDirectory() as folder:
        for make in makers:
            domain = DOMAINS / f"{make.__name__}.pddl"
            counts, seconds = [0] * len(planners), [0.0] * len(planners)
            for size in range(1, 11):
                objects, start, goals = make(size, Random(size))
                problem = Path(folder) / f"{make.__name__}-{size}.pddl"
                sections = f"(:objects {objects}) (:init {' '.join(start)}) (:goal (and {' '.join(goals)}))"
                problem.write_text(f"(define (problem p) (:domain {make.__name__}) {sections})")
                for at, planner in enumerate(planners):
                    began, is_peer = time.perf_counter(), planner == pyperplan
                    flags = ["-s", "gbf", "-H", "hff"] if is_peer else ["actions", "plan", "--plans", "1"]
                    counts[at] += solves(
                        [planner, *flags, domain, problem], Path(f"{problem}.soln") if is_peer else None
                    )
                    seconds[at] += time.perf_counter() - began
            cells = [f"{count} in {took:.1f} s" for count, took in zip(counts, seconds, strict=True)]
            print(f"| {make.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
