//! What it costs to put one node of a behavior in another's place (Eqs. 1 to 3).

use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{AGENT, Abilities, Action, Connector, Forest, Node, OBJECTS, Term};
use petgraph::algo::maximum_matching;
use petgraph::graph::{NodeIndex, UnGraph};

/// The components of an action, or of a leaf that calls one, ready to compare.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    /// The types of its objects.
    objects: Vec<Name>,
    /// Its other elements, each with its component, in order of digest.
    terms: Vec<(Key, Name, Term)>,
}

/// How two profiles differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference<'a> {
    /// How many elements match.
    pub shared: usize,
    /// The elements of each that match none of the other's, each with its component.
    pub unmatched: [Vec<(&'a Name, String)>; 2],
}

impl Profile {
    /// The profile of `action`, in `components`.
    pub fn of(action: &Action, components: &[Name]) -> Self {
        let objects = action
            .parameters
            .iter()
            .filter(|parameter| !parameter.acts() && components.contains(&OBJECTS))
            .map(|parameter| parameter.kind());
        let chosen = action.components.iter().filter(|(component, _)| components.contains(component));
        let mut terms: Vec<_> = chosen
            .flat_map(|(component, terms)| {
                terms.iter().map(|term| (digest(component.key(), term), component.clone(), term.clone()))
            })
            .collect();
        terms.sort_by_key(|&(digest, ..)| digest);
        Self { objects: objects.collect(), terms }
    }

    /// A call constrains its action, as in the paper's Figure 3: its objects are of the types that it is given.
    pub(crate) fn of_leaf(leaf: &Node, abilities: &Abilities, components: &[Name]) -> Self {
        let action = abilities.definition(leaf);
        let mut profile = action.map(|action| Self::of(action, components)).unwrap_or_default();
        if components.contains(&OBJECTS) && !leaf.arguments.is_empty() {
            let parameter = |at: usize| {
                action
                    .and_then(|action| action.parameters.get(at))
                    .filter(|_| action.is_some_and(|action| action.parameters.len() == leaf.arguments.len()))
            };
            let kind = |(at, argument): (usize, &Term)| match parameter(at) {
                Some(parameter) if parameter.acts() => None,
                Some(parameter) if argument.head().as_str() == "_" => Some(parameter.kind()),
                None if argument.head().kind() == AGENT.key() => None,
                _ => Some(Name::verbatim(argument.head().kind_str())),
            };
            profile.objects = leaf.arguments.iter().enumerate().filter_map(kind).collect();
        }
        profile
    }

    /// How many elements it has.
    pub fn size(&self) -> usize {
        self.objects.len() + self.terms.len()
    }

    /// Eq. 1, normalized by the union; `None` if neither has anything. With a taxonomy, an object also matches its
    /// ancestors.
    pub fn cost(&self, other: &Self, taxonomy: Option<&Forest>) -> Option<f32> {
        let shared = self.terms.iter().filter(|(digest, ..)| other.has(*digest)).count()
            + pair_up(&self.objects, &other.objects, taxonomy).len();
        let union = self.size() + other.size() - shared;
        (union > 0).then(|| (union - shared) as f32 / union as f32)
    }

    /// The symmetric difference itself.
    pub fn difference<'a>(&'a self, other: &'a Self, taxonomy: Option<&Forest>) -> Difference<'a> {
        let pairs = pair_up(&self.objects, &other.objects, taxonomy);
        let unmatched = [(0, self, other), (1, other, self)].map(|(side, own, other)| {
            let objects = own.objects.iter().enumerate().filter(|(at, _)| pairs.iter().all(|pair| pair[side] != *at));
            let mut terms: Vec<_> = own
                .terms
                .iter()
                .filter(|(digest, ..)| !other.has(*digest))
                .map(|(_, component, term)| (component, term.to_string()))
                .collect();
            terms.sort_by(|a, b| (b.0.as_str(), &a.1).cmp(&(a.0.as_str(), &b.1)));
            objects.map(|(_, kind)| (&*OBJECTS, kind.to_string())).chain(terms).collect::<Vec<_>>()
        });
        Difference { shared: self.size() - unmatched[0].len(), unmatched }
    }

    fn has(&self, digest: Key) -> bool {
        self.terms.binary_search_by_key(&digest, |&(digest, ..)| digest).is_ok()
    }
}

fn digest(seed: Key, term: &Term) -> Key {
    let head = seed.and(term.head().key().0).and(term.arguments().len() as u64);
    term.arguments().iter().fold(head, digest)
}

/// As many pairs as can be made of one object from each list.
fn pair_up(a: &[Name], b: &[Name], taxonomy: Option<&Forest>) -> Vec<[usize; 2]> {
    let is_below = |low: &Name, high: &Name| taxonomy.is_some_and(|taxonomy| taxonomy.is_within(low.key(), high.key()));
    let every = (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| [i, j]));
    let edges = every.filter(|&[i, j]| a[i] == b[j] || is_below(&a[i], &b[j]) || is_below(&b[j], &a[i]));
    let graph = UnGraph::<(), ()>::from_edges(edges.map(|[i, j]| (i as u32, (a.len() + j) as u32)));
    if graph.edge_count() == 0 {
        return Vec::new();
    }
    let matching = maximum_matching(&graph);
    (0..a.len()).filter_map(|i| Some([i, matching.mate(NodeIndex::new(i))?.index() - a.len()])).collect()
}

/// All that the cost of a node depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    /// For the unit cost: the label, letter for letter.
    Label(String),
    Connector(Result<Connector, Key>),
    Leaf {
        label: Key,
        action: Option<Key>,
        profile: Profile,
    },
}

impl Meaning {
    pub(crate) fn of(node: &Node, abilities: &Abilities, components: &[Name]) -> Self {
        if node.is_connector {
            return Self::Connector(Connector::named(&node.label).ok_or(node.label.key()));
        }
        Self::Leaf {
            label: node.label.key(),
            action: node.action.as_ref().map(Name::key),
            profile: Profile::of_leaf(node, abilities, components),
        }
    }

    /// The cost of renaming this to another: for two leaves, the mean of the taxonomy's cost and the components'.
    pub(crate) fn cost(&self, other: &Self, taxonomies: Option<&Abilities>) -> f32 {
        let (
            Self::Leaf { label, action, profile },
            Self::Leaf { label: other_label, action: other_action, profile: other_profile },
        ) = (self, other)
        else {
            return 1.0;
        };
        let by_components = profile.cost(other_profile, taxonomies.map(|abilities| &abilities.objects));
        let by_taxonomy = match (taxonomies, action.zip(*other_action)) {
            _ if label == other_label => 0.0,
            (Some(abilities), Some((a, b))) => 1.0 - abilities.taxonomy.wu_palmer(a, b) as f32,
            _ => 1.0,
        };
        match by_components {
            Some(by_components) if taxonomies.is_some() => (by_components + by_taxonomy) / 2.0,
            _ => by_components.unwrap_or(by_taxonomy),
        }
    }
}
