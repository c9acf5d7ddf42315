//! Direct left and right recursion, rewritten as repetition.

use crate::lower::Shape;

pub(super) const HINT: &str =
    "a rule may name itself only as its first or last step, which means repetition; try `+` or `*`";

/// Stands, as a step's number, for the rule itself.
pub(super) const SELF: u32 = u32::MAX;

/// Why a rule's mention of itself has no meaning.
pub(super) enum Refusal {
    /// It is neither first nor last, so the rule is not regular.
    Inside,
    /// Every alternative has it.
    Endless,
}

/// `rule` with its mentions of itself gone: `r : a r | r b | c` is `a* c b*`.
pub(super) fn unroll(rule: Shape) -> Result<Shape, Refusal> {
    if !mentions_self(&rule) {
        return Ok(rule);
    }
    let (after, rest) = split(rule, Side::First);
    let (before, base) = split(rest.ok_or(Refusal::Endless)?, Side::Last);
    let star = |part: Option<Shape>| Shape::Repeat(part.unwrap_or(Shape::NEVER).into(), 0, None);
    let unrolled = Shape::Sequence(vec![star(before), base.ok_or(Refusal::Endless)?, star(after)]);
    if mentions_self(&unrolled) { Err(Refusal::Inside) } else { Ok(unrolled) }
}

#[derive(Clone, Copy)]
enum Side {
    First,
    Last,
}

/// What remains of the alternatives that have the rule itself at `side`, once it is taken off; and the others.
fn split(shape: Shape, side: Side) -> (Option<Shape>, Option<Shape>) {
    let either = |parts: Vec<Shape>| (!parts.is_empty()).then_some(Shape::Choice(parts));
    match shape {
        _ if !mentions_self(&shape) => (None, Some(shape)),
        Shape::Step(_) => (Some(Shape::EMPTY), None),
        Shape::Repeat(body, 0, Some(1)) => split(Shape::Choice(vec![*body, Shape::EMPTY]), side),
        Shape::Choice(alternatives) => {
            let (recursive, plain): (Vec<_>, Vec<_>) =
                alternatives.into_iter().map(|alternative| split(alternative, side)).unzip();
            (either(recursive.into_iter().flatten().collect()), either(plain.into_iter().flatten().collect()))
        }
        Shape::Sequence(mut items) => {
            let at = match side {
                Side::First => 0,
                Side::Last => items.len() - 1,
            };
            let (recursive, plain) = split(std::mem::replace(&mut items[at], Shape::EMPTY), side);
            let in_place = |part| {
                let mut items = items.clone();
                items[at] = part;
                Shape::Sequence(items)
            };
            (recursive.map(in_place), plain.map(in_place))
        }
        _ => (None, Some(shape)),
    }
}

fn mentions_self(shape: &Shape) -> bool {
    match shape {
        Shape::Step(step) => *step == SELF,
        Shape::Mark(_) => false,
        Shape::Sequence(parts) | Shape::Choice(parts) | Shape::All(parts) => parts.iter().any(mentions_self),
        Shape::Repeat(body, ..) => mentions_self(body),
    }
}
