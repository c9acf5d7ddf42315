//! XML to a flat list of elements, as leniently as BehaviorTree.CPP's own parser reads it; and elements to XML.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use quick_xml::escape::{escape, resolve_predefined_entity};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// A file's elements, each before those inside it.
pub(super) struct Document<'a> {
    file: &'a str,
    text: &'a str,
    pub elements: Vec<Element>,
}

pub(super) struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    /// What it has outside of other elements.
    pub text: String,
    /// The position after the last element inside it.
    pub end: usize,
    span: Range<usize>,
}

impl Element {
    pub(super) fn is(&self, tag: &str) -> bool {
        self.tag.eq_ignore_ascii_case(tag)
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

impl<'a> Document<'a> {
    pub(super) fn parse(file: &'a str, text: &'a str) -> Result<Self, Box<Diagnostic>> {
        let mut document = Self { file, text, elements: Vec::new() };
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (
            config.check_end_names,
            config.allow_unmatched_ends,
            config.allow_dangling_amp,
            config.expand_empty_elements,
        ) = (false, true, true, true);
        let mut open: Vec<usize> = Vec::new();
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event();
            let span = start..reader.buffer_position() as usize;
            let malformed = |cause: String| {
                Box::new(Diagnostic::error(format!("this is not well-formed XML: {cause}")).at(Place::in_text(
                    file,
                    text,
                    span.clone(),
                )))
            };
            match event.map_err(|error| malformed(error.to_string()))? {
                Event::Start(tag) => {
                    let attributes = attributes(&tag).map_err(malformed)?;
                    open.push(document.elements.len());
                    document.elements.push(Element {
                        tag: tag.name().as_ref().to_owned(),
                        attributes,
                        text: String::new(),
                        end: 0,
                        span,
                    });
                }
                Event::End(tag) => {
                    let tag = tag.name().as_ref().to_owned();
                    let Some(at) = open.pop() else { return Err(malformed(format!("`</{tag}>` closes nothing"))) };
                    if document.elements[at].tag != tag {
                        let error = malformed(format!("`</{tag}>` does not match `<{}>`", document.elements[at].tag));
                        return Err(error
                            .see(document.place(at), "opened here")
                            .hint("make the two agree, or close the inner element first")
                            .into());
                    }
                    document.elements[at].end = document.elements.len();
                }
                Event::Text(_) | Event::GeneralRef(_) => {
                    let written = text.get(span.clone()).unwrap_or_default();
                    let entity =
                        written.strip_prefix('&').and_then(|name| resolve_predefined_entity(name.strip_suffix(';')?));
                    if let Some(&at) = open.last() {
                        document.elements[at].text += entity.unwrap_or(written);
                    }
                }
                Event::Eof => break,
                _ => {}
            }
        }
        match open.pop() {
            Some(at) => Err(Diagnostic::error(format!("`<{}>` is never closed", document.elements[at].tag))
                .at(document.place(at))
                .hint("was the file cut short?")
                .into()),
            None => Ok(document),
        }
    }

    pub(super) fn place(&self, element: usize) -> Place {
        Place::in_text(self.file, self.text, self.elements[element].span.clone())
    }

    /// The positions of the elements directly inside `parent`.
    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let within = move |at: usize| (at < self.elements[parent].end).then_some(at);
        std::iter::successors(within(parent + 1), move |&at| within(self.elements[at].end))
    }
}

fn attributes(tag: &BytesStart) -> Result<Vec<(String, String)>, String> {
    let mut attributes = tag.attributes();
    attributes.with_checks(false);
    let read = attributes.map(|attribute| {
        let attribute = attribute.map_err(|error| error.to_string())?;
        // Scripts are often written with a bare `&&`.
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or_else(|_| attribute.value.clone());
        Ok((attribute.key.as_ref().to_owned(), value.into_owned()))
    });
    read.collect()
}

/// XML that is being written, an element to a line.
#[derive(Default)]
pub(super) struct Lines {
    pub text: String,
    open: Vec<String>,
}

impl Lines {
    pub(super) fn open(&mut self, element: &behaviorc_taxonomy::Element) {
        self.begin(element);
        self.text += ">\n";
        self.open.push(element.tag.clone());
    }

    /// An element that has at most some `text` in it.
    pub(super) fn leaf(&mut self, element: &behaviorc_taxonomy::Element, text: &str) {
        self.begin(element);
        self.text +=
            &if text.is_empty() { "/>\n".to_owned() } else { format!(">{}</{}>\n", escaped(text), element.tag) };
    }

    pub(super) fn close(&mut self) {
        if let Some(tag) = self.open.pop() {
            self.indent();
            self.text += &format!("</{tag}>\n");
        }
    }

    /// How many elements are open.
    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    /// The tag of the innermost.
    pub(super) fn parent(&self) -> Option<&str> {
        self.open.last().map(String::as_str)
    }

    fn begin(&mut self, element: &behaviorc_taxonomy::Element) {
        self.indent();
        self.text += &format!("<{}", element.tag);
        for (name, value) in &element.attributes {
            self.text += &format!(" {name}=\"{}\"", escaped(value));
        }
    }

    fn indent(&mut self) {
        self.text += &"  ".repeat(self.open.len().min(42));
    }
}

/// XML has no control characters.
fn escaped(text: &str) -> String {
    escape(text.replace(char::is_control, " ")).into_owned()
}
