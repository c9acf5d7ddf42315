//! The nodes that BehaviorTree.CPP 4 has of its own, from its `bt_factory.cpp`, and its rules for names.

const CONTROLS: [&str; 17] = [
    "AsyncFallback",
    "AsyncSequence",
    "Fallback",
    "IfThenElse",
    "Parallel",
    "ParallelAll",
    "ReactiveFallback",
    "ReactiveSequence",
    "Sequence",
    "SequenceWithMemory",
    "Switch2",
    "Switch3",
    "Switch4",
    "Switch5",
    "Switch6",
    "TryCatch",
    "WhileDoElse",
];

const DECORATORS: [&str; 16] = [
    "Delay",
    "ForceFailure",
    "ForceSuccess",
    "Inverter",
    "KeepRunningUntilFailure",
    "LoopBool",
    "LoopDouble",
    "LoopInt",
    "LoopString",
    "Precondition",
    "Repeat",
    "RetryUntilSuccessful",
    "RunOnce",
    "SkipUnlessUpdated",
    "Timeout",
    "WaitValueUpdate",
];

const LEAVES: [&str; 8] = [
    "AlwaysFailure",
    "AlwaysSuccess",
    "Script",
    "ScriptCondition",
    "SetBlackboard",
    "Sleep",
    "UnsetBlackboard",
    "WasEntryUpdated",
];

/// The tags that say what kind a node is, and leave its name to the `ID`.
pub(super) const KINDS: [&str; 5] = ["Action", "Condition", "Control", "Decorator", "SubTree"];

/// Every name that a tree or a new node must not have.
pub(super) fn reserved() -> Vec<&'static str> {
    [&CONTROLS[..], &DECORATORS, &LEAVES, &KINDS, &["root"]].concat()
}

/// Which of [`KINDS`] the node `id` is, if it is built in.
pub(super) fn kind_of(id: &str) -> Option<&'static str> {
    let kinds = [(&CONTROLS[..], "Control"), (&DECORATORS, "Decorator"), (&LEAVES, "Action")];
    kinds.into_iter().find(|(ids, _)| ids.contains(&id)).map(|(_, kind)| kind)
}

/// What the node `id` lacks, if it has so many `children` and no ports.
pub(super) fn unmet_need(id: &str, children: usize) -> Option<&'static str> {
    let with_ports = ["Delay", "Loop", "Precondition", "SkipUnlessUpdated", "Switch", "Timeout", "WaitValueUpdate"];
    match id {
        "IfThenElse" | "WhileDoElse" if !(2..=3).contains(&children) => Some("two or three children"),
        "TryCatch" if children < 2 => Some("two children or more"),
        _ if kind_of(id).is_some() && with_ports.iter().any(|start| id.starts_with(start)) => Some("ports"),
        _ => None,
    }
}

/// Whether an attribute is a port. The others are the node's names, and its scripts.
pub(super) fn is_port(attribute: &str) -> bool {
    attribute.starts_with(|first: char| first.is_ascii_alphabetic()) && !["ID", "name"].contains(&attribute)
}
