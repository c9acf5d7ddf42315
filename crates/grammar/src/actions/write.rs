//! Actions as the text of a pack, each with only what it does not inherit.

use std::fmt::Write;

use behaviorc_events::Name;
use behaviorc_taxonomy::{
    ANYTHING, ASSERTIONS, Abilities, Action, BEHAVIOR, Behavior, CONDITIONS, Connector, Forest, OBJECTS, Scene, Term,
};

use super::Remainder;
use crate::syntax::{quote, spell_name};

const WIDTH: usize = 100;

/// One `.bhv` file that has `abilities`, after the `remainder` of the packs that they came from.
pub fn write(abilities: &Abilities, remainder: &Remainder) -> String {
    let new_class = |child: &Name| remainder.classes.parent(child.key()).is_none();
    let is_loose = |child: &Name| abilities.get(child).is_some_and(|child| inherited(abilities, child).is_empty());
    let is_bare = |action: &Action| {
        !action.runnable && action.parameters.is_empty() && action.components.is_empty() && action.behavior.is_none()
    };
    let is_implied = |action: &&Action| is_bare(action) && !abilities.taxonomy.children(action.name.key()).is_empty();
    let mut parts = vec![remainder.text.clone(), classes("class", &abilities.objects, new_class)];
    parts.extend(
        abilities.actions.values().filter(|action| !is_implied(action)).map(|action| definition(abilities, action)),
    );
    parts.push(classes("action class", &abilities.taxonomy, is_loose));
    parts.extend(abilities.scenes.iter().map(scene));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Keywords of these statements would be read as such where a name may stand.
fn word(name: &Name) -> String {
    const KEYWORDS: [&str; 7] = ["not", "class", "sequence", "selector", "parallel", "is", "except"];
    if KEYWORDS.iter().any(|keyword| name.as_str().eq_ignore_ascii_case(keyword)) {
        quote(name.as_str())
    } else {
        spell_name(name.as_str()).into_owned()
    }
}

fn classes(keyword: &str, forest: &Forest, is_listed: impl Fn(&Name) -> bool) -> String {
    let line = |parent: &Name| {
        let members: Vec<String> =
            forest.children(parent.key()).into_iter().filter(|child| is_listed(child)).map(word).collect();
        (!members.is_empty()).then(|| format!("{};\n", wrapped(&format!("{keyword} {} : ", word(parent)), &members)))
    };
    forest.top_down().filter_map(line).collect()
}

/// `items` after `lead`, parted by commas, on as many lines as they need.
fn wrapped(lead: &str, items: &[String]) -> String {
    let mut text = lead.to_owned();
    for (index, item) in items.iter().enumerate() {
        let column = text.rsplit('\n').next().unwrap_or_default().chars().count();
        text += if index == 0 {
            ""
        } else if column + item.chars().count() + 2 > WIDTH {
            ",\n    "
        } else {
            ", "
        };
        text += item;
    }
    text
}

/// The components that the parent of `action` has something of.
fn offered<'a>(abilities: &'a Abilities, action: &Action) -> Vec<&'a Name> {
    let of = |parent: &'a Action| {
        let special = [(&*OBJECTS, !parent.parameters.is_empty()), (&*BEHAVIOR, parent.behavior.is_some())];
        special.into_iter().filter_map(|(name, has)| has.then_some(name)).chain(parent.components.keys())
    };
    abilities.parent(action).into_iter().flat_map(of).collect()
}

fn inherited<'a>(abilities: &'a Abilities, action: &Action) -> Vec<&'a Name> {
    offered(abilities, action).into_iter().filter(|component| action.heritage.components.contains(*component)).collect()
}

/// A parameter's name, which must be bare: in quotes, it would be a constant.
fn parameter_name(action: &Action, role: &Name) -> String {
    let at = action.parameters.iter().position(|parameter| parameter.role == *role);
    let plain = at.map(|at| word(&action.parameters[at].name)).filter(|name| !name.starts_with('"'));
    plain.or(at.map(|at| format!("parameter_{}", at + 1))).unwrap_or_else(|| "_".to_owned())
}

fn definition(abilities: &Abilities, action: &Action) -> String {
    let mut text = format!("{} {}", if action.runnable { "action" } else { "template" }, word(&action.name));
    let passing = inherited(abilities, action);
    let parent = abilities.parent(action).filter(|_| !passing.is_empty());
    let given: Vec<&Name> =
        parent.iter().flat_map(|parent| &parent.parameters).map(|parameter| &parameter.role).collect();
    let inherits = |role: &Name| {
        passing.contains(&&*OBJECTS)
            && given.iter().any(|old| action.heritage.role(old) == role && old.kind() == role.kind())
    };
    let roles = || action.parameters.iter().map(|parameter| &parameter.role);
    let is_all_inherited = roles().all(inherits) && roles().eq(given.iter().map(|role| action.heritage.role(role)));
    if !is_all_inherited {
        let is_narrowed =
            |role: &Name| given.iter().any(|old| action.heritage.role(old) == role && old.kind() != role.kind());
        let parameter = |role: &Name| match parameter_name(action, role) {
            name if inherits(role) || role.kind() == ANYTHING.key() && !is_narrowed(role) => name,
            name => format!("{name}: {}", word(&Name::verbatim(role.kind_str()))),
        };
        text = if action.parameters.is_empty() {
            text
        } else {
            wrapped(&(text + "("), &roles().map(parameter).collect::<Vec<_>>()) + ")"
        };
    }
    if let Some(parent) = parent {
        _ = write!(text, " is {}", word(&parent.name));
        let arguments: Vec<String> =
            given.iter().map(|role| parameter_name(action, action.heritage.role(role))).collect();
        if !arguments.iter().cloned().eq(given.iter().map(|role| parameter_name(parent, role))) {
            _ = write!(text, "({})", arguments.join(", "));
        }
        let excepted: Vec<String> =
            offered(abilities, action).into_iter().filter(|component| !passing.contains(component)).map(word).collect();
        text.extend((!excepted.is_empty()).then(|| format!(" except {}", excepted.join(", "))));
    }
    for component in action.components.keys() {
        let lead = match component {
            _ if *component == *CONDITIONS => "  requires ".to_owned(),
            _ if *component == *ASSERTIONS => "  asserts  ".to_owned(),
            _ => format!("  with {}: ", word(component)),
        };
        let terms: Vec<String> = abilities.own(action, component).iter().map(|own| term(own, Some(action))).collect();
        text.extend((!terms.is_empty()).then(|| format!("\n{}", wrapped(&lead, &terms))));
    }
    if let Some(behavior) = abilities.own_behavior(action) {
        _ = write!(text, "\n  does {}", tree(abilities, action, behavior));
    }
    text + ";\n"
}

fn term(term: &Term, action: Option<&Action>) -> String {
    match (term, term.denied().filter(|denied| denied.denied().is_none())) {
        (_, Some(denied)) => format!("not {}", self::term(denied, action)),
        (Term::Role(role), _) => action.map_or_else(|| word(role), |action| parameter_name(action, role)),
        (Term::Word(name), _) if name.as_str() == "_" => "_".to_owned(),
        (Term::Word(name), _) if action.is_some_and(|action| action.term(name) != *term) => quote(name.as_str()),
        (Term::Word(name), _) => word(name),
        (Term::Compound(head, arguments), _) => format!(
            "{}({})",
            word(head),
            arguments.iter().map(|argument| self::term(argument, action)).collect::<Vec<_>>().join(", ")
        ),
    }
}

/// Written from the leaves up. A connector that does not fit on a line has a child on each.
fn tree(abilities: &Abilities, action: &Action, behavior: &Behavior) -> String {
    let mut texts = vec![String::new(); behavior.nodes().len()];
    for (at, node) in behavior.nodes().iter().enumerate().rev() {
        texts[at] = if node.is_connector {
            let is_standard = Connector::named(&node.label).is_some() && word(&node.label).starts_with('"');
            let (open, close) =
                if is_standard { (format!("{}(", node.label), ')') } else { (format!("{}{{", word(&node.label)), '}') };
            let children: Vec<String> = behavior.children(at).map(|child| std::mem::take(&mut texts[child])).collect();
            match children.join(", ") {
                line if line.len() < WIDTH - 30 => format!("{open}{line}{close}"),
                _ => format!(
                    "{open}\n    {}\n  {close}",
                    children.iter().map(|child| child.replace('\n', "\n  ")).collect::<Vec<_>>().join(",\n    ")
                ),
            }
        } else {
            let callee = abilities.definition(node);
            let fits = callee
                .is_some_and(|callee| node.arguments.is_empty() || node.arguments.len() == callee.parameters.len());
            let name = callee.map_or(&node.label, |callee| &callee.name);
            let arguments: Vec<String> = node.arguments.iter().map(|argument| term(argument, Some(action))).collect();
            (if fits { word(name) } else { quote(name.as_str()) })
                + &if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) }
        };
    }
    texts.into_iter().next().unwrap_or_default()
}

fn scene(scene: &Scene) -> String {
    let objects: Vec<String> =
        scene.objects.iter().map(|(name, kind)| format!("{}: {}", word(name), word(kind))).collect();
    let mut text = wrapped(&format!("scene {}(", word(&scene.name)), &objects) + ")";
    let terms = |terms: &[Term]| terms.iter().map(|own| term(own, None)).collect::<Vec<_>>();
    for (lead, items) in [
        ("  cast  ", scene.cast.iter().map(word).collect()),
        ("  given ", terms(&scene.given)),
        ("  wants ", terms(&scene.goals)),
    ] {
        text.extend((!items.is_empty()).then(|| format!("\n{}", wrapped(lead, &items))));
    }
    text + ";\n"
}
