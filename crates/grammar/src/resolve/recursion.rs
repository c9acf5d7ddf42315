//! Direct left and right recursion, rewritten as repetition.

use crate::lower::Shape;

/// From here up, a step's number stands for the rule itself, and says which of its mentions that is.
pub(super) const SELF: u32 = 1 << 31;

/// `rule` with the mentions of itself that come first or last gone: `r : a r | r b | c` is `a* c b*`.
/// `None` if every alternative has one of those.
pub(super) fn unroll(rule: Shape) -> Option<Shape> {
    if !mentions_self(&rule) {
        return Some(rule);
    }
    let (after, rest) = split(rule, Side::First);
    let (before, base) = split(rest?, Side::Last);
    let star = |part: Option<Shape>| Shape::Repeat(part.unwrap_or(Shape::NEVER).into(), 0, None);
    Some(Shape::Sequence(vec![star(before), base?, star(after)]))
}

/// Puts what `call` makes of each mention's number in its place.
pub(super) fn replace(shape: &mut Shape, call: &mut impl FnMut(usize) -> Shape) {
    match shape {
        Shape::Step(step) if *step >= SELF => *shape = call((*step - SELF) as usize),
        Shape::Step(_) | Shape::Mark(_) => {}
        Shape::Sequence(parts) | Shape::Choice(parts) | Shape::All(parts) => {
            parts.iter_mut().for_each(|part| replace(part, call));
        }
        Shape::Repeat(body, ..) => replace(body, call),
    }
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
        Shape::Step(step) => *step >= SELF,
        Shape::Mark(_) => false,
        Shape::Sequence(parts) | Shape::Choice(parts) | Shape::All(parts) => parts.iter().any(mentions_self),
        Shape::Repeat(body, ..) => mentions_self(body),
    }
}
