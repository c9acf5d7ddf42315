//! Objects clustered by their affordances (Orkin, "Tokenizing Physical Acts").

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use behaviorc_events::{Event, Name, fold};
use behaviorc_grammar::syntax::{spell_name, spell_value};
use behaviorc_lexer::Token;
use behaviorc_taxonomy::Forest;

/// Groups of two or more kinds of object that are likely to have the same things done to them.
#[derive(Clone, Debug, Default)]
pub struct Clusters {
    clusters: Vec<Cluster>,
    forest: Forest,
}

#[derive(Clone, Debug)]
struct Cluster {
    name: Name,
    members: Vec<String>,
    affordances: BTreeSet<Affordance>,
}

/// A verb, and the kind of actor who does it.
type Affordance = (String, String);

impl Clusters {
    /// The default for the `threshold` of [`Self::find`].
    pub const THRESHOLD: f64 = 0.15;

    /// Clusters the objects of `events`. An affordance counts if it is at least `threshold` of all that is done to a kind.
    pub fn find<'a>(events: impl Iterator<Item = &'a Event> + Clone, threshold: f64) -> Self {
        let word = |name: &Name| fold(name.kind_str()).into_owned();
        let mut counts = BTreeMap::<String, BTreeMap<Affordance, usize>>::new();
        for (event, object) in events.clone().filter_map(|event| Some((event, event.object()?))) {
            *counts
                .entry(word(object))
                .or_default()
                .entry((word(&event.action), event.actor().map(word).unwrap_or_default()))
                .or_default() += 1;
        }
        let mut groups = BTreeMap::<BTreeSet<Affordance>, Vec<String>>::new();
        for (kind, affordances) in counts {
            let total: usize = affordances.values().sum();
            let likely = affordances.into_iter().filter(|&(_, count)| count as f64 >= threshold * total as f64);
            groups.entry(likely.map(|(affordance, _)| affordance).collect()).or_default().push(kind);
        }
        let mut groups: Vec<_> =
            groups.into_iter().filter(|(affordances, members)| members.len() > 1 && !affordances.is_empty()).collect();
        groups.sort_by_key(|(_, members)| Reverse(members.len()));
        // A class named like a verb or a value would change what a pattern on that word means.
        let mut taken: BTreeSet<_> = events
            .flat_map(|event| event.fields().iter().map(|(_, value)| value).chain([&event.action]))
            .map(Name::kind)
            .collect();
        let mut found = Self::default();
        for (affordances, members) in groups {
            let Some(name) = names_for(&affordances).find(|name| taken.insert(name.kind())) else { continue };
            // Each kind is in one group, and no group is named like a kind, so every link holds.
            members.iter().for_each(|member| _ = found.forest.link(&name, &Name::verbatim(member)));
            found.clusters.push(Cluster { name, members, affordances });
        }
        found
    }

    /// Each cluster above its members.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.clusters.len()
    }

    /// `token` with each kind of object in it replaced by its cluster.
    pub fn generalize(&self, token: &Token) -> Token {
        let general = |name: &Name| self.forest.parent(name.key()).unwrap_or(name).clone();
        let state = |pairs: &[(Name, Name)]| {
            pairs.iter().map(|(attribute, value)| (attribute.clone(), general(value))).collect()
        };
        Token {
            object: token.object.as_ref().map(general),
            target: token.target.as_ref().map(general),
            preconditions: state(&token.preconditions),
            effects: state(&token.effects),
            ..token.clone()
        }
    }

    /// The clusters as `class` declarations, each under a comment that gives its affordances.
    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for Cluster { name, members, affordances } in &self.clusters {
            let affordances: Vec<_> = affordances
                .iter()
                .map(|(verb, role)| format!("{role} {verb}").trim().escape_debug().to_string())
                .collect();
            let members: Vec<_> = members.iter().map(|member| spell_value(member)).collect();
            _ = writeln!(
                text,
                "// {}\nclass {} : {};",
                affordances.join(", "),
                spell_name(name.as_str()),
                members.join(", ")
            );
        }
        text
    }
}

/// Ever more particular names: `to_open_close`, `to_open_close_by_waitress`, and then the same with numbers.
fn names_for(affordances: &BTreeSet<Affordance>) -> impl Iterator<Item = Name> {
    let joined = |words: BTreeSet<&str>| {
        words
            .into_iter()
            .filter(|word| !word.is_empty())
            .take(3)
            .collect::<Vec<_>>()
            .join("_and_")
            .replace(|c: char| !c.is_alphanumeric(), "_")
    };
    let plain = format!("to_{}", joined(affordances.iter().map(|(verb, _)| verb.as_str()).collect()));
    let roles = joined(affordances.iter().map(|(_, role)| role.as_str()).collect());
    let with_roles = (!roles.is_empty()).then(|| format!("{plain}_by_{roles}"));
    let stem = with_roles.clone().unwrap_or_else(|| plain.clone());
    [plain]
        .into_iter()
        .chain(with_roles)
        .chain((2..).map(move |number| format!("{stem}_{number}")))
        .map(|name| Name::verbatim(&name))
}
