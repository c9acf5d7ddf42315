"""Small PDDL and HDDL domains, drawn at random, that use every feature which the planner and the export honour."""

from dataclasses import dataclass
from random import Random

# `agent` is a word of behaviorc's own language, and `hand-axe` needs its hyphen kept.
TYPES = {"agent": "object", "tool": "object", "hand-axe": "tool", "place": "object"}
OBJECTS = {"ann": "agent", "bob": "agent", "saw": "tool", "chopper": "hand-axe", "yard": "place"}
CONSTANTS = {"home": "place"}

Typed = dict[str, str]


@dataclass
class Case:
    domain: str
    problem: str


def listed(typed: Typed) -> str:
    return " ".join(f"{name} - {kind}" for name, kind in typed.items())


class Generator:
    def __init__(self, seed: int) -> None:
        self.dice = Random(seed)
        self.predicates = {f"is-{number}": self.kinds() for number in range(5)}
        self.variables = 0

    def kinds(self) -> list[str]:
        return self.dice.choices(list(TYPES), k=self.dice.randint(0, 2))

    def parameters(self, kinds: list[str]) -> Typed:
        self.variables += len(kinds)
        return {f"?v{self.variables - at}": kind for at, kind in enumerate(kinds)}

    def call(self, signatures: dict[str, list[str]], scope: Typed) -> str | None:
        """One of `signatures`, with arguments from `scope`."""
        for name in self.dice.sample(list(signatures), len(signatures)):
            fitting = [[own for own, its in scope.items() if kind in (its, TYPES[its])] for kind in signatures[name]]
            if all(fitting):
                return f"({' '.join([name, *map(self.dice.choice, fitting)])})"
        return None

    def literal(self, scope: Typed) -> str:
        atom = self.call(self.predicates, scope) or "(spare)"
        return f"(not {atom})" if self.dice.random() < 0.3 else atom

    def condition(self, scope: Typed, depth: int = 2) -> str:
        form = self.dice.choice(["literal"] * 5 + ["and", "or", "imply", "not", "forall", "exists", "="])
        if depth == 0 or form == "literal":
            return self.literal(scope)
        if form in ("forall", "exists"):
            bound = self.parameters([self.dice.choice(list(TYPES))])
            return f"({form} ({listed(bound)}) {self.condition(scope | bound, depth - 1)})"
        if form == "=":
            first = self.dice.choice(list(scope))
            return f"(not (= {first} {self.dice.choice([own for own in scope if scope[own] == scope[first]])}))"
        parts = [self.condition(scope, depth - 1) for _ in range(1 if form == "not" else 2)]
        return f"({form} {' '.join(parts)})"

    def effect(self, scope: Typed) -> str:
        form = self.dice.choice(["literal"] * 4 + ["when", "forall"])
        if form == "when":
            return f"(when {self.literal(scope)} {self.literal(scope)})"
        if form == "forall":
            bound = self.parameters([self.dice.choice(list(TYPES))])
            return f"(forall ({listed(bound)}) {self.literal(scope | bound)})"
        return self.literal(scope)

    def action(self, name: str, kinds: list[str]) -> str:
        own = self.parameters(kinds)
        scope = own | CONSTANTS
        effects = " ".join(self.effect(scope) for _ in range(self.dice.randint(1, 2)))
        head = f"(:action {name} :parameters ({listed(own)})"
        return f"{head} :precondition {self.condition(scope)} :effect (and {effects}))"

    def method(self, name: str, tasks: dict[str, list[str]], steps: dict[str, list[str]]) -> str:
        own = self.parameters([*TYPES, *self.kinds()])
        scope = own | CONSTANTS
        count = self.dice.randint(0, 4)
        subtasks = " ".join(f"(t{at} {self.call(steps, scope)})" for at in range(count))
        ranks = self.dice.sample(range(count), count)
        pairs = [f"(< t{a} t{b})" for a in range(count) for b in range(count) if ranks[a] < ranks[b]]
        kept = " ".join(pair for pair in pairs if self.dice.random() < 0.5)
        head = f"(:method {name} :parameters ({listed(own)}) :task {self.call(tasks, own)}"
        ordering = f":ordering (and {kept})" if kept else ""
        return f"{head} :precondition {self.literal(scope)} :subtasks (and {subtasks}) {ordering})"

    def case(self, is_hierarchical: bool) -> Case:
        actions = {f"do-{number}": self.kinds() for number in range(6)}
        tasks = {f"get-{number}": self.kinds() for number in range(3 * is_hierarchical)}
        predicates = [f"({name} {listed(self.parameters(kinds))})" for name, kinds in self.predicates.items()]
        sections = [
            f"(:requirements :adl {':hierarchy :method-preconditions' * is_hierarchical})",
            f"(:types {listed(TYPES)}) (:constants {listed(CONSTANTS)}) (:predicates (spare) {' '.join(predicates)})",
            *(f"(:task {name} :parameters ({listed(self.parameters(kinds))}))" for name, kinds in tasks.items()),
            *(self.method(f"way-{number}", tasks, actions | tasks) for number in range(5 * is_hierarchical)),
            *(self.action(name, kinds) for name, kinds in actions.items()),
        ]
        everything = OBJECTS | CONSTANTS
        given = " ".join(sorted({self.call(self.predicates, everything) or "" for _ in range(5)}))
        if is_hierarchical:
            rest = f"(:htn :ordered-subtasks (and {self.call(tasks, everything)})) (:init {given})"
        else:
            rest = f"(:init {given}) (:goal (and {self.literal(everything)} {self.condition(everything)}))"
        domain = "(define (domain made-up)\n" + "\n".join(sections) + ")\n"
        return Case(domain, f"(define (problem one) (:domain made-up) (:objects {listed(OBJECTS)}) {rest})\n")
