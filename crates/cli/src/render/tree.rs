//! Task trees for a terminal: a gutter of times, then each task with its steps below it, and the noise last.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use behaviorc_diagnostic::counted;
use behaviorc_events::{Event, Instance, Name, Reading, Session, Time, field, left_over};
use behaviorc_grammar::Grammar;

use super::Palette;
use crate::console::printable;

/// Noise with one verb is counted, and not listed, past this many events.
const LISTED_NOISE: usize = 20;

const FAINT: Style = Style::new().dimmed();
const SPEECH: Style = AnsiColor::Green.on_default();
const TASK: Style = AnsiColor::Cyan.on_default().bold();
const PARENT: Style = AnsiColor::Magenta.on_default().bold();

pub(crate) fn heading(session: &Session, readings: &[Reading], palette: Palette, out: &mut String) {
    let instances = readings.iter().map(|reading| reading.instances().len()).sum();
    let (events, tasks) = (counted(session.events.len(), "event"), counted(instances, "task"));
    palette.paint(Style::new().bold().underline(), printable(&session.name), out);
    palette.paint(
        FAINT,
        format_args!(": {events}, {tasks}, {} set aside", left_over(readings, session.events.len()).len()),
        out,
    );
    out.push('\n');
}

/// `readings` has one for each lane of `grammar`.
pub(crate) fn body(session: &Session, readings: &[Reading], grammar: &Grammar, palette: Palette, out: &mut String) {
    let times = times(session);
    let width = times.iter().map(String::len).max().unwrap_or(0);
    let mut tree = Tree { session, reading: &readings[0], palette, times, width, out };
    for (reading, lane) in readings.iter().zip(grammar.lanes()).filter(|(reading, _)| !reading.instances().is_empty()) {
        if let Some(title) = lane.title() {
            tree.begin_line(None, &printable(&title));
            tree.out.push('\n');
        }
        tree.reading = reading;
        reading.roots().for_each(|root| tree.instance(root, "", ""));
    }
    tree.noise(left_over(readings, session.events.len()));
}

/// Each event's time as `m:ss.t`, from the first event if the log has dates; or its number, in a log with no time.
fn times(session: &Session) -> Vec<String> {
    const DAY: Time = Time::from_micros(86_400_000_000);
    let first = session.events.first().map_or(Time::ZERO, |event| event.time);
    let origin = if (Time::ZERO..DAY).contains(&first) { Time::ZERO } else { first };
    let clock = |event: &Event| {
        let tenths = (event.time - origin).micros() / 100_000;
        let (minutes, seconds) = (tenths / 600, format!("{:02}.{}", tenths / 10 % 60, tenths % 10));
        if minutes < 60 {
            format!("{minutes}:{seconds}")
        } else {
            format!("{}:{:02}:{seconds}", minutes / 60, minutes % 60)
        }
    };
    session
        .events
        .iter()
        .zip(1..)
        .map(|(event, number)| if session.timed { clock(event) } else { format!("{number}") })
        .collect()
}

struct Tree<'a> {
    session: &'a Session,
    reading: &'a Reading,
    palette: Palette,
    times: Vec<String>,
    width: usize,
    out: &'a mut String,
}

impl Tree<'_> {
    fn begin_line(&mut self, event: Option<usize>, branches: &str) {
        let time = event.map_or("", |event| &self.times[event]);
        self.palette.paint(FAINT, format_args!("{time:>0$}  {branches}", self.width), self.out);
    }

    /// Draws an instance after `branch`, and its members after `indent`.
    fn instance(&mut self, index: usize, branch: &str, indent: &str) {
        let Instance { task, arguments, events, children, first, last, assumed, .. } = &self.reading.instances()[index];
        self.begin_line(Some(*first), branch);
        self.palette.paint(if children.is_empty() { TASK } else { PARENT }, printable(task.as_str()), self.out);
        self.palette.paint(FAINT, format_args!("#{}", index + 1), self.out);
        if arguments.iter().any(Option::is_some) {
            let values: Vec<_> =
                arguments.iter().map(|value| printable(value.as_ref().map_or("_", Name::as_str))).collect();
            self.out.push_str(&format!(" ({})", values.join(", ")));
        }
        if !children.is_empty() {
            self.palette.paint(FAINT, format_args!("  to {}", self.times[*last]), self.out);
        }
        if !assumed.is_empty() {
            self.palette.paint(FAINT, format_args!("  assuming {}", printable(&assumed.join(", "))), self.out);
        }
        self.out.push('\n');
        let sub_tasks = children.iter().map(|&child| (self.reading.instances()[child].first, Some(child)));
        let members: BTreeMap<_, _> = events.iter().map(|&event| (event, None)).chain(sub_tasks).collect();
        for (number, (&event, &child)) in members.iter().enumerate() {
            let (branch, below) = if number + 1 < members.len() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            match child {
                Some(child) => self.instance(child, &format!("{indent}{branch}"), &format!("{indent}{below}")),
                None => self.event(event, &format!("{indent}{branch}"), false),
            }
        }
    }

    fn event(&mut self, position: usize, branches: &str, is_noise: bool) {
        let event = &self.session.events[position];
        let shade = |style| if is_noise { FAINT } else { style };
        let verb = Some(&event.action).filter(|verb| **verb != *field::SAY || event.text().is_none());
        let mut words: Vec<&str> =
            [event.actor(), verb, event.object()].into_iter().flatten().map(Name::as_str).collect();
        words.extend(event.target().into_iter().flat_map(|target| ["→", target.as_str()]));
        if words.len() == 1 {
            // A step of a plan has only its arguments to show.
            words.extend(event.arguments().map(Name::as_str));
        }
        self.begin_line(Some(position), branches);
        self.palette.paint(shade(Style::new()), printable(&words.join(" ")), self.out);
        if let Some(text) = event.text() {
            self.out.push_str(if words.is_empty() { "" } else { ": " });
            self.palette.paint(shade(SPEECH), format_args!("\"{}\"", printable(text.as_str())), self.out);
        }
        if let Some(act) = event.act() {
            self.palette.paint(FAINT, format_args!("  {}", printable(act.as_str())), self.out);
        }
        self.out.push('\n');
    }

    fn noise(&mut self, left_over: Vec<usize>) {
        let events = &self.session.events;
        let mut by_verb = BTreeMap::<&str, Vec<usize>>::new();
        for position in left_over {
            by_verb.entry(events[position].action.as_str()).or_default().push(position);
        }
        let (common, rare): (Vec<_>, Vec<_>) =
            by_verb.into_iter().partition(|(_, positions)| positions.len() > LISTED_NOISE);
        let mut listed: Vec<usize> = rare.into_iter().flat_map(|(_, positions)| positions).collect();
        listed.sort_unstable();
        let lines = listed.len() + common.len();
        if lines > 0 {
            self.begin_line(None, "noise");
            self.out.push('\n');
        }
        let branch = |line: usize| if line + 1 < lines { "├─ " } else { "└─ " };
        listed.iter().enumerate().for_each(|(line, &position)| self.event(position, branch(line), true));
        for ((verb, positions), line) in common.iter().zip(listed.len()..) {
            self.begin_line(None, &format!("{}{} × {}", branch(line), printable(verb), positions.len()));
            self.out.push('\n');
        }
    }
}
