"""What BehaviorTree.CPP 4 asks of a file as it loads one, after its src/xml_parsing.cpp and src/bt_factory.cpp.

The library is in no package index, so its rules are checked in its place. The host is taken to have registered just the
nodes of the file's model.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

KINDS = ("Action", "Condition", "Control", "Decorator", "SubTree")

# Each built-in node's kind, and its ports.
BUILT_IN: dict[str, tuple[str, set[str]]] = {
    **{name: ("Control", set()) for name in ("Sequence", "SequenceWithMemory", "ReactiveSequence", "AsyncSequence")},
    **{name: ("Control", set()) for name in ("Fallback", "ReactiveFallback", "AsyncFallback", "IfThenElse")},
    **{name: ("Decorator", set()) for name in ("ForceSuccess", "ForceFailure", "Inverter", "KeepRunningUntilFailure")},
    **{
        f"Switch{count}": ("Control", {"variable", *(f"case_{at + 1}" for at in range(count))}) for count in range(2, 7)
    },
    "WhileDoElse": ("Control", set()),
    "Parallel": ("Control", {"success_count", "failure_count"}),
    "Repeat": ("Decorator", {"num_cycles"}),
    "RetryUntilSuccessful": ("Decorator", {"num_attempts"}),
    "Timeout": ("Decorator", {"msec"}),
    "Delay": ("Decorator", {"delay_msec"}),
    "AlwaysSuccess": ("Action", set()),
    "AlwaysFailure": ("Action", set()),
    "Sleep": ("Action", {"msec"}),
    "Script": ("Action", {"code"}),
    "ScriptCondition": ("Condition", {"code"}),
    "SetBlackboard": ("Action", {"value", "output_key"}),
}


def id_of(node: Element) -> str:
    return node.get("ID", "") if node.tag in KINDS else node.tag


def ports_of(model: Element) -> dict[str, str]:
    """Each port's default."""
    return {port.attrib["name"]: port.get("default", "") for port in model if port.tag.endswith("_port")}


def faults(root: Element) -> Iterator[str]:
    trees = {tree.attrib["ID"]: tree for tree in root.findall("BehaviorTree")}
    models = [model for own in root.findall("TreeNodesModel") for model in own]
    subtrees = {id_of(model): ports_of(model) for model in models if model.tag == "SubTree"}
    nodes = {id_of(model): (model.tag, set(ports_of(model))) for model in models if model.tag != "SubTree"}
    if len(subtrees) + len(nodes) < len(models) or len(root.findall("TreeNodesModel")) > 1:
        yield "something is in the model twice"
    yield from (f"{name} is built in" for name in nodes.keys() & BUILT_IN.keys())
    nodes |= BUILT_IN
    if trees and root.get("main_tree_to_execute") not in trees:
        yield "there is no main tree"
    for name, tree in trees.items():
        if name in nodes or len(tree) != 1 or set(name) & set(" <>&\"'/\\:*?|."):
            yield f"the tree {name} has a bad name, or not one child"
        for parent in tree.iter():
            for node in parent:
                yield from (f"{name}: {id_of(node)} {fault}" for fault in of_node(node, parent, nodes, subtrees))
    calls = {name: [id_of(call) for call in tree.iter("SubTree")] for name, tree in trees.items()}
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as cycle:
        yield f"a tree is inside itself: {cycle.args[1]}"


def of_node(
    node: Element, parent: Element, nodes: dict[str, tuple[str, set[str]]], subtrees: dict[str, dict[str, str]]
) -> Iterator[str]:
    given = {name for name in node.attrib if name[0].isalpha()} - {"ID", "name"}
    kind, ports = ("SubTree", given) if node.tag == "SubTree" else nodes.get(id_of(node), ("", set()))
    if not kind or (kind == "SubTree" and id_of(node) not in subtrees):
        yield "is not in the model"
        return
    if not {"Control": len(node) > 0, "Decorator": len(node) == 1}.get(kind, len(node) == 0):
        yield f"is a {kind} with {len(node)} children"
    if node.tag not in KINDS and "ID" in node.attrib:
        yield "may not have an ID"
    if parent.tag == "ReactiveSequence" and node.tag in KINDS[:4]:
        yield "is not known by its tag"
    yield from (f"has no port {port}" for port in given - ports)
    if kind == "SubTree" and node.get("_autoremap") not in ("true", "1"):
        defaults = subtrees[id_of(node)]
        yield from (f"does not remap {port}" for port in defaults if port not in given and not defaults[port])
