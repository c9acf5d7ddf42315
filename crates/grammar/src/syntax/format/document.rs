//! Text with places where a line may break, after Wadler's "A prettier printer".

const WIDTH: usize = 110;

pub(super) enum Doc {
    Text(String),
    /// This text if its group fits on a line, and otherwise a line break.
    Line(&'static str),
    /// This text only if its group does not fit on a line.
    Broken(&'static str),
    /// A space, or a line break if what follows would not fit.
    Fill,
    /// Parts that break together. A break indents by this many more columns or, with `None`, to where the group starts.
    Group(Option<usize>, Vec<Doc>),
    /// Parts whose breaks indent further, and that break with the group around them.
    Indent(usize, Vec<Doc>),
    /// A comment after code, and whether it ends its line.
    Trailing(String, bool),
    /// A comment on lines of its own.
    Leading(String),
}

/// The width of `docs` on one line, or `None` if a comment rules that out.
fn width(docs: &[Doc]) -> Option<usize> {
    let of = |doc: &Doc| match doc {
        Doc::Text(text) => Some(text.chars().count()),
        Doc::Line(flat) => Some(flat.len()),
        Doc::Broken(_) => Some(0),
        Doc::Fill => Some(1),
        Doc::Group(_, parts) | Doc::Indent(_, parts) => width(parts),
        Doc::Trailing(text, ends_line) => (!ends_line).then(|| text.chars().count() + 1),
        Doc::Leading(_) => None,
    };
    docs.iter().map(of).sum()
}

/// How much of `docs` must go on the present line.
fn unbreakable(docs: &[Doc]) -> usize {
    let end = docs
        .iter()
        .position(|doc| matches!(doc, Doc::Line(_) | Doc::Fill | Doc::Leading(_) | Doc::Trailing(_, true)))
        .unwrap_or(docs.len());
    docs[..end].iter().map(|doc| width(std::slice::from_ref(doc)).unwrap_or(WIDTH)).sum()
}

#[derive(Default)]
pub(super) struct Printer {
    pub text: String,
    column: usize,
    /// A comment has ended the line, so nothing more may go on it.
    must_break: bool,
    /// Whether there is only indentation on the line.
    is_fresh: bool,
}

impl Printer {
    pub(super) fn print(&mut self, docs: &[Doc], indent: usize, is_flat: bool) {
        for (at, doc) in docs.iter().enumerate() {
            match doc {
                Doc::Text(text) => {
                    if self.must_break {
                        self.new_line(indent);
                    }
                    self.write(if self.is_fresh { text.trim_start() } else { text });
                }
                Doc::Broken(text) => self.write(if is_flat || self.must_break { "" } else { text }),
                Doc::Line(flat) if is_flat => self.write(flat),
                Doc::Fill if is_flat || !self.must_break && self.column + 1 + unbreakable(&docs[at + 1..]) <= WIDTH => {
                    self.write(" ")
                }
                Doc::Line(_) | Doc::Fill => self.new_line(indent),
                Doc::Indent(more, parts) => self.print(parts, indent + more, is_flat),
                Doc::Group(more, parts) => {
                    if self.must_break {
                        self.new_line(indent);
                    }
                    let fits = is_flat
                        || width(parts)
                            .is_some_and(|width| self.column + width + unbreakable(&docs[at + 1..]).min(8) <= WIDTH);
                    self.print(parts, more.map_or(self.column, |more| indent + more), fits);
                }
                Doc::Trailing(comment, ends_line) => {
                    self.write(if *ends_line { "  " } else { " " });
                    self.write(comment);
                    self.must_break = *ends_line;
                }
                Doc::Leading(comment) => {
                    if !self.is_fresh {
                        self.new_line(indent);
                    }
                    self.write(comment);
                    self.must_break = true;
                }
            }
        }
    }

    pub(super) fn new_line(&mut self, indent: usize) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.extend((!self.text.is_empty()).then_some('\n'));
        self.text += &" ".repeat(indent);
        (self.column, self.must_break, self.is_fresh) = (indent, false, true);
    }

    fn write(&mut self, text: &str) {
        self.text += text;
        self.column += text.chars().count();
        self.is_fresh &= text.is_empty();
    }
}
