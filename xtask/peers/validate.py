"""Checks behaviorc's plans and exports with other tools: `validate.py BINARY [CASES]`.

unified-planning validates each plan, searches for one wherever behaviorc says that there is none, and parses each HDDL
export with a problem. XML exports are held to BehaviorTree.CPP's rules.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import SequentialPlanValidator
from unified_planning.engines.sequential_simulator import UPSequentialSimulator
from unified_planning.io import PDDLReader
from unified_planning.plans import ActionInstance, SequentialPlan

import tree_rules
from random_domains import Generator

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures/actions"

# How many states are tried, in looking for a plan that behaviorc has missed.
MOST_STATES = 25


class Checker:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.counts: Counter[str] = Counter()

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, "actions", *words], capture_output=True, text=True, check=False)

    def export(self, source: Path, ending: str) -> str:
        done = self.run("export", source, "--format", ending)
        require(done.returncode == 0, source, done.stderr)
        return done.stdout

    def plans(self, domain: Path, problem: Path) -> None:
        done = self.run("plan", domain, problem, "--format", "json")
        parsed = PDDLReader().parse_problem(str(domain), str(problem))
        if done.returncode:
            is_sure = "nothing can bring about" in done.stderr or "there is no plan" in done.stderr
            require(is_sure and not has_plan(parsed), domain, done.stderr)
            self.counts["problems with no plan"] += 1
            return
        for plan in json.loads(done.stdout):
            steps = [
                ActionInstance(parsed.action(own["action"]), [*map(parsed.object, own["arguments"])]) for own in plan
            ]
            result = SequentialPlanValidator().validate(parsed, SequentialPlan(steps))
            require(result.status == ValidationResultStatus.VALID, domain, f"{plan}: {result.log_messages}")
            self.counts["valid plans"] += 1

    def hddl(self, pack: Path, problem: Path | None) -> None:
        """With no problem of its own, it has one with an object of each type."""
        text = self.export(pack, "hddl")
        kinds = [kind.name for kind in PDDLReader().parse_problem_string(text).user_types]
        objects = " ".join(f"one-{kind} - {kind}" for kind in kinds)
        made_up = f"(define (problem p) (:domain d) (:objects {objects}) (:htn :subtasks ()) (:init))"
        PDDLReader().parse_problem_string(text, problem.read_text() if problem else made_up)
        self.counts["HDDL exports parsed"] += 1

    def hddl_of_domain(self, domain: Path, problem: Path) -> None:
        before = PDDLReader().parse_problem(str(domain), str(problem))
        after = PDDLReader().parse_problem_string(self.export(domain, "hddl"), problem.read_text())
        require(outline(before) == outline(after), domain, f"{outline(before) ^ outline(after)}")
        self.counts["HDDL domains kept"] += 1

    def xml(self, source: Path) -> None:
        faults = list(tree_rules.faults(ElementTree.fromstring(self.export(source, "xml"))))
        require(not faults, source, "\n".join(faults))
        self.counts["XML exports"] += 1

    def random_case(self, seed: int, is_hierarchical: bool) -> tuple[Path, Path]:
        case = Generator(seed).case(is_hierarchical)
        domain, problem = (self.folder / f"{name}-{seed}.hddl" for name in ("domain", "problem"))
        domain.write_text(case.domain)
        problem.write_text(case.problem)
        return domain, problem


def require(holds: bool, source: Path, detail: str) -> None:
    if not holds:
        sys.exit(f"{source}: {detail}\n{source.read_text() if source.is_file() else ''}")


def has_plan(problem: Any) -> bool:
    """Whether a short breadth-first search finds one."""
    simulator = UPSequentialSimulator(problem)
    facts, states = list(problem.initial_values), [simulator.get_initial_state()]
    seen: set[tuple[Any, ...]] = set()
    for state in states:
        key = tuple(state.get_value(fact) for fact in facts)
        if simulator.is_goal(state):
            return True
        if key not in seen and len(seen) < MOST_STATES:
            seen.add(key)
            states += [simulator.apply(state, *step) for step in simulator.get_applicable_actions(state)]
    return False


def outline(problem: Any) -> set[str]:
    """Its types, objects, predicates and tasks, and each method with its head, its subtasks and their whole order."""
    lines = {f"{own.name}: {own.type}" for own in problem.all_objects}
    lines |= {f"{own.name} {[str(each.type) for each in own.signature]}" for own in problem.fluents}
    lines |= {f"{own.name} {own.parameters}" for own in [*problem.actions, *problem.tasks]}
    for method in problem.methods:
        calls = {own.identifier: f"{own.task.name}{own.parameters}" for own in method.subtasks}
        before = set(method.partial_order())
        for middle in calls:
            before |= {(a, b) for a in calls for b in calls if (a, middle) in before and (middle, b) in before}
        order = sorted((calls[a], calls[b]) for a, b in before)
        head = f"{method.achieved_task.task.name}{method.achieved_task.parameters}"
        lines.add(f"{method.name} {method.parameters} {head} {sorted(calls.values())} {order}")
    return lines


def main() -> None:
    warnings.simplefilter("ignore")
    cases = int(sys.argv[2]) if len(sys.argv) > 2 else 30
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker(sys.argv[1], Path(folder))
        packs = [own for own in sorted((ROOT / "grammars").iterdir()) if any(own.glob("*.bhv"))]
        for pack in [*packs, FIXTURES / "exports/chores.bhv", FIXTURES / "exports/ferry.hddl"]:
            problem = pack.with_suffix(".problem")
            checker.hddl(pack, problem if problem.exists() else None)
            checker.xml(pack)
        for source in [*sorted(FIXTURES.rglob("*.xml")), *sorted(FIXTURES.rglob("*.hddl"))]:
            checker.xml(source)
        for problem in sorted((FIXTURES / "problems").glob("*.problem")):
            checker.plans(problem.with_suffix(".pddl"), problem)
        for seed in range(cases):
            checker.plans(*checker.random_case(seed, is_hierarchical=False))
            domain, problem = checker.random_case(seed, is_hierarchical=True)
            checker.hddl_of_domain(domain, problem)
            checker.xml(domain)
    print(", ".join(f"{count} {what}" for what, count in checker.counts.items()))


if __name__ == "__main__":
    main()
