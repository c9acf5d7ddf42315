//! One compiled episode as a behavior, for a character to play back.

use behaviorc_diagnostic::Place;
use behaviorc_events::{Event, Name, Reading, Session, field};
use behaviorc_lexer::Token;
use behaviorc_taxonomy::{AGENT, ANYTHING, Abilities, Action, Behavior, Node, Term, TooLarge};
use rustc_hash::FxHashMap;

/// An action for each instance from `root` down, or for the whole session, and one for each token that they use.
/// Members are in order of their first event, so what overlapped is played in turn. Noise is left out.
pub fn script(session: &Session, reading: &Reading, root: Option<usize>) -> Result<Abilities, TooLarge> {
    let place = Place::file(&session.name);
    let mut writer = Writer { session, reading, place, abilities: Abilities::default(), tokens: FxHashMap::default() };
    match root {
        Some(root) => writer.instance(root)?,
        None => writer.sequence(&session.name, reading.roots().map(|root| (0, Some(root))).collect())?,
    };
    Ok(writer.abilities)
}

struct Writer<'a> {
    session: &'a Session,
    reading: &'a Reading,
    place: Place,
    abilities: Abilities,
    tokens: FxHashMap<Token, Name>,
}

impl Writer<'_> {
    fn instance(&mut self, index: usize) -> Result<Name, TooLarge> {
        let (all, instance) = (self.reading.instances(), &self.reading.instances()[index]);
        let mut members: Vec<_> = instance
            .events
            .iter()
            .map(|&event| (event, None))
            .chain(instance.children.iter().map(|&child| (all[child].first, Some(child))))
            .collect();
        members.sort_unstable();
        self.sequence(&format!("{}_{}", instance.task, index + 1), members)
    }

    /// Each member is an event's position, and the instance that starts there if it is a sub-task.
    fn sequence(&mut self, name: &str, members: Vec<(usize, Option<usize>)>) -> Result<Name, TooLarge> {
        let name = self.abilities.add(Action::new(Name::verbatim(name), self.place.clone()));
        let mut behavior = Behavior::default();
        behavior.open(Name::new("sequence"))?;
        for (event, child) in members {
            behavior.push(match child {
                Some(child) => Node::call(&self.instance(child)?, Vec::new()),
                None => self.leaf(&self.session.events[event]),
            })?;
        }
        behavior.close();
        self.abilities.actions[&name.key()].behavior = Some(behavior);
        Ok(name)
    }

    fn leaf(&mut self, event: &Event) -> Node {
        let given = [&*field::ACTOR, &*field::OBJECT, &*field::TARGET, &*field::TEXT]
            .map(|field| Some((field, event.get(field.key())?)));
        let name = self.tokens.entry(Token::of(event)).or_insert_with_key(|token| {
            let words =
                [Some(&token.verb), token.object.as_ref(), token.act.as_ref()].into_iter().flatten().map(Name::as_str);
            let mut action =
                Action::new(Name::verbatim(&words.collect::<Vec<_>>().join("_").replace(':', "_")), self.place.clone());
            for &(field, _) in given.iter().flatten() {
                action.add_parameter(
                    field.clone(),
                    if *field == *field::ACTOR {
                        &AGENT
                    } else {
                        token.object.as_ref().filter(|_| *field == *field::OBJECT).unwrap_or(&ANYTHING)
                    },
                );
            }
            action.add_state_change(&token.preconditions, &token.effects);
            self.abilities.add(action)
        });
        Node::call(name, given.iter().flatten().map(|(_, value)| Term::Word((*value).clone())).collect())
    }
}
