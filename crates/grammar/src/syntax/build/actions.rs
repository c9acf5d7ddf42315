//! The statements about actions.

use behaviorc_events::Name;

use super::Node;
use crate::syntax::Rule;
use crate::syntax::ast::{Action, Parent, Scene, Term, Tree, Word};

impl Node<'_> {
    pub(super) fn action(&self) -> Option<Action> {
        let component = |clause: Node| {
            let standard = |name: &str| Word { name: Name::new(name), quoted: false, span: clause.span() };
            let name = match clause.rule() {
                Rule::requires => standard("conditions"),
                Rule::asserts => standard("assertions"),
                Rule::component => clause.name()?,
                _ => return None,
            };
            Some((name, clause.terms()))
        };
        let parent = |link: Node| {
            let names = |rule| link.each(rule).flat_map(|list| list.each(Rule::name)).map(|name| name.word()).collect();
            Some(Parent { name: link.name()?, arguments: names(Rule::names), except: names(Rule::exceptions) })
        };
        Some(Action {
            name: self.name()?,
            runnable: self.child(Rule::template_word).is_none(),
            parameters: self.signature(),
            parent: self.child(Rule::parent).and_then(parent),
            components: self.children().filter_map(component).collect(),
            behavior: self.child(Rule::does).and_then(|does| does.children().find_map(|child| child.tree())),
        })
    }

    pub(super) fn scene(&self) -> Option<Scene> {
        let terms = |rule| self.each(rule).flat_map(|clause| clause.terms()).collect();
        let cast = self.each(Rule::cast).flat_map(|cast| cast.each(Rule::name)).map(|name| name.word()).collect();
        Some(Scene {
            name: self.name()?,
            objects: self.signature(),
            cast,
            given: terms(Rule::given),
            goals: terms(Rule::wants),
        })
    }

    fn signature(&self) -> Vec<(Word, Option<Word>)> {
        let typed = self.each(Rule::signature).flat_map(|list| list.each(Rule::typed));
        typed.filter_map(|typed| Some((typed.name()?, typed.each(Rule::name).nth(1).map(|kind| kind.word())))).collect()
    }

    fn terms(&self) -> Vec<Term> {
        let term = |term: Node| {
            Some(Term {
                negated: term.child(Rule::not_word).is_some(),
                head: term.child(Rule::value)?.word(),
                arguments: term.terms(),
            })
        };
        self.each(Rule::term).filter_map(term).collect()
    }

    fn tree(&self) -> Option<Tree> {
        match self.rule() {
            Rule::connector => Some(Tree::Connector(
                self.children().next()?.word(),
                self.children().filter_map(|child| child.tree()).collect(),
            )),
            Rule::leaf => Some(Tree::Leaf(self.name()?, self.each(Rule::value).map(|value| value.word()).collect())),
            _ => None,
        }
    }
}
