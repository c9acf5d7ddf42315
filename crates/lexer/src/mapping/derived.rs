//! The columns that a table has only when a rule or a mapping asks for them: the members of JSON in its cells, its
//! file's name, and several columns taken together.

use behaviorc_events::Name;

use super::FILE;
use crate::members::Json;
use crate::{Options, Table};

pub(super) struct Derived {
    /// The table's own columns and then these, with no rows. Every number of a column here is in this.
    pub columns: Table,
    /// In order of the column that they are in.
    members: Vec<Member>,
    file: Option<usize>,
    combinations: Vec<Combination>,
}

/// `event_data.level` is the member at the path `level` in the cells of `event_data`.
struct Member {
    column: usize,
    holder: usize,
    path: String,
    is_found: bool,
}

struct Combination {
    field: String,
    column: usize,
    /// `None` for one that the table lacks.
    parts: Vec<Option<usize>>,
}

impl Derived {
    pub(super) fn new(options: &Options, own: &Table) -> Self {
        let mut derived =
            Self { columns: own.without_rows(), members: Vec::new(), file: None, combinations: Vec::new() };
        let mapped = || options.mappings().flat_map(|(_, columns)| columns).map(String::as_str);
        let ids = options.identities.iter().map(|(_, id)| id);
        for name in mapped().chain(options.tested.iter().chain(ids).map(Name::as_str)) {
            derived.add_member(name, own, options);
        }
        derived.members.sort_by_key(|member| member.holder);
        if mapped().any(|column| column == FILE) {
            derived.file = Some(derived.columns.add_column(FILE));
        }
        let started = own.column("session").filter(|_| options.lines.iter().any(|line| line.new_session));
        for (field, columns) in options.mappings() {
            let mut parts: Vec<_> = columns.iter().map(|column| derived.columns.column(column)).collect();
            // Games that a line starts stay apart, whatever else divides them.
            if field == "session" && started.is_some() && !parts.contains(&started) {
                parts.insert(0, started);
            }
            // A pack's tests and a library's export have the field itself, and not its parts.
            let is_given = own.column(field).is_some() && parts.contains(&None);
            if parts.len() > 1 && !is_given && parts.iter().any(Option::is_some) {
                let column = derived.columns.add_column(&format!("${field} of several"));
                derived.combinations.push(Combination { field: field.to_owned(), column, parts });
            }
        }
        derived
    }

    fn add_member(&mut self, name: &str, own: &Table, options: &Options) {
        let column_of = |field: &str| own.column(field).or_else(|| own.column(options.source(field)));
        let holder = name.rmatch_indices('.').find_map(|(dot, _)| Some((column_of(&name[..dot])?, &name[dot + 1..])));
        let Some((holder, path)) = holder else { return };
        let column = self.columns.add_column(name);
        if self.members.iter().all(|member| member.column != column) {
            self.members.push(Member { column, holder, path: path.to_owned(), is_found: false });
        }
    }

    /// The column that `field` comes from, given the `columns` that it is said to, and those of them that there are.
    pub(super) fn source(&self, field: &str, columns: &[String]) -> Option<(usize, Vec<usize>)> {
        match (self.combinations.iter().find(|own| own.field == field), columns) {
            (Some(Combination { column, parts, .. }), _) => Some((*column, parts.iter().flatten().copied().collect())),
            (None, [only]) => self.columns.column(only).map(|column| (column, vec![column])),
            (None, _) => None,
        }
    }

    /// The columns that these are made from.
    pub(super) fn inputs(&self) -> impl Iterator<Item = usize> {
        let members = self.members.iter().flat_map(|member| [member.holder, member.column]);
        members.chain(self.combinations.iter().flat_map(|combination| combination.parts.iter().flatten().copied()))
    }

    pub(super) fn has_any(&self) -> bool {
        self.has_members() || self.file.is_some() || !self.combinations.is_empty()
    }

    pub(super) fn has_members(&self) -> bool {
        !self.members.is_empty()
    }

    /// Whether some cell of `own` may have one of the members.
    pub(super) fn may_find_members(&self, own: &Table) -> bool {
        let has_json =
            |row| self.members.iter().any(|member| own.cell(row, Some(member.holder)).is_some_and(Json::may_be));
        self.has_members() && own.has_brackets() && (0..own.row_count()).any(has_json)
    }

    /// The members that some row has had.
    pub(super) fn found(&self) -> impl Iterator<Item = &Name> {
        self.members.iter().filter(|member| member.is_found).map(|member| &self.columns.columns()[member.column])
    }

    /// Makes `cells` those that a row of `own` has in these columns.
    pub(super) fn fill(&mut self, own: &Table, row: usize, cells: &mut Vec<(usize, String)>) {
        cells.clear();
        for members in self.members.chunk_by_mut(|a, b| a.holder == b.holder) {
            let Some(json) = own.cell(row, Some(members[0].holder)).and_then(Json::read) else { continue };
            for member in members.iter_mut().filter(|member| own.cell(row, Some(member.column)).is_none()) {
                if let Some(cell) = json.find(&member.path) {
                    member.is_found = true;
                    cells.push((member.column, cell));
                }
            }
        }
        cells.extend(self.file.map(|column| (column, own.default_session().to_owned())));
        for Combination { field, column, parts } in &self.combinations {
            let derived = |part: usize| cells.iter().find(|(column, _)| *column == part).map(|(_, cell)| cell.as_str());
            let cell = |&part: &Option<usize>| own.cell(row, part).or_else(|| derived(part?)).unwrap_or_default();
            let combined = combine(field, &parts.iter().map(cell).collect::<Vec<_>>());
            cells.push((*column, combined));
        }
    }
}

/// A session is `7/2`, a time is `2026-03-01 10:00`, and anything else is a kind with an identity: `goblin#7`.
fn combine(field: &str, parts: &[&str]) -> String {
    match (field, parts) {
        _ if parts.iter().all(|part| part.is_empty()) => String::new(),
        ("time", _) => parts.join(" ").trim().to_owned(),
        ("session", _) => path(parts),
        (_, ["", ..] | []) => String::new(),
        (_, [kind, identity @ ..]) if identity.iter().all(|part| part.is_empty()) => (*kind).to_owned(),
        (_, [kind, identity @ ..]) => format!("{kind}#{}", path(identity).replace('#', "_")),
    }
}

/// Different parts never give the same path.
fn path(parts: &[&str]) -> String {
    let spell = |part: &&str| if part.contains(['/', '"']) { format!("{part:?}") } else { (*part).to_owned() };
    parts.iter().map(spell).collect::<Vec<_>>().join("/")
}
