//! pest's pairs to the syntax tree. `None` stands for a shape that `bhv.pest` cannot produce.

mod actions;
mod formulas;

use behaviorc_events::Name;
use pest::iterators::Pair;

use super::Rule;
use super::ast::{
    Argument, Class, Definition, Expr, ExprKind, Limit, LimitKind, Operand, Reference, Span, Statement, Test, TestKind,
    Word,
};
use super::spell::unquote;

/// The statement that `pair` matched in the text at `chunk`.
pub(super) fn statement(pair: Pair<Rule>, chunk: Span) -> Option<Statement> {
    let node = Node { pair, chunk };
    Some(match node.rule() {
        Rule::import => Statement::Use(node.child(Rule::quoted)?.word()),
        Rule::layer => Statement::Layer(node.name()?),
        Rule::class => Statement::Class(node.class()?),
        Rule::guard => Statement::Guard { name: node.name()?, arity: node.each(Rule::name).count() - 1 },
        Rule::action => Statement::Action(node.action()?),
        Rule::action_class => Statement::ActionClass(node.class()?),
        Rule::scene => Statement::Scene(node.scene()?),
        Rule::token => Statement::Token(node.definition()?),
        Rule::production => Statement::Rule(node.definition()?),
        Rule::extension => Statement::Extend(node.child(Rule::production)?.definition()?),
        _ => return None,
    })
}

struct Node<'a> {
    pair: Pair<'a, Rule>,
    chunk: Span,
}

impl<'a> Node<'a> {
    fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    fn span(&self) -> Span {
        let start = self.chunk.start + self.pair.as_span().start();
        Span { start, end: start + self.pair.as_str().trim_end().len(), ..self.chunk }
    }

    fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let chunk = self.chunk;
        self.pair.clone().into_inner().map(move |pair| Self { pair, chunk })
    }

    fn each(&self, rule: Rule) -> impl Iterator<Item = Self> + use<'a> {
        self.children().filter(move |child| child.rule() == rule)
    }

    fn child(&self, rule: Rule) -> Option<Self> {
        self.each(rule).next()
    }

    fn name(&self) -> Option<Word> {
        Some(self.child(Rule::name)?.word())
    }

    fn word(&self) -> Word {
        let text = self.pair.as_str();
        let quoted = text.starts_with('"');
        let name = if quoted { Name::new(&unquote(text)) } else { Name::new(text.trim_start_matches('$')) };
        Word { name, quoted, span: self.span() }
    }

    fn class(&self) -> Option<Class> {
        let properties = self.each(Rule::properties).flat_map(|list| list.each(Rule::property));
        Some(Class {
            name: self.name()?,
            properties: properties
                .map(|property| Some((property.name()?, property.child(Rule::value)?.word())))
                .collect::<Option<_>>()?,
            members: self.each(Rule::value).map(|member| member.word()).collect(),
        })
    }

    fn definition(&self) -> Option<Definition> {
        Some(Definition {
            name: self.name()?,
            parameters: self
                .each(Rule::parameters)
                .flat_map(|list| list.each(Rule::variable))
                .map(|name| name.word())
                .collect(),
            limits: self.each(Rule::limit).map(|limit| limit.limit()).collect::<Option<_>>()?,
            body: self.child(Rule::choice)?.expr()?,
            unless: self.each(Rule::unless).map(|clause| clause.child(Rule::choice)?.expr()).collect::<Option<_>>()?,
            proviso: self.child(Rule::proviso).and_then(|clause| Some((clause.criterion()?, clause.span()))),
        })
    }

    fn limit(&self) -> Option<Limit> {
        let (word, value) = (self.children().next()?, self.children().last()?);
        let kind = match word.rule() {
            Rule::gap_word => LimitKind::Gap,
            Rule::prior_word => LimitKind::Prior,
            Rule::missing_word => LimitKind::Missing,
            _ => LimitKind::Within,
        };
        let time = self.child(Rule::duration).and_then(|duration| duration.time());
        Some(Limit { kind, time, number: value.pair.as_str().parse().unwrap_or_default(), span: self.span() })
    }

    fn expr(&self) -> Option<Expr> {
        let exprs = |node: &Self, rule| node.each(rule).map(|child| child.expr()).collect::<Option<Vec<_>>>();
        let kind = match self.rule() {
            Rule::group => return self.child(Rule::choice)?.expr(),
            Rule::item => return self.item(),
            Rule::choice | Rule::sequence if self.children().count() == 1 => return self.children().next()?.expr(),
            Rule::choice => ExprKind::Choice(exprs(self, Rule::sequence)?),
            Rule::sequence => ExprKind::Sequence(self.sequence()?),
            Rule::all => ExprKind::All(exprs(&self.child(Rule::members)?, Rule::choice)?),
            Rule::event => {
                let tests = self.child(Rule::tests)?.each(Rule::test).map(|test| test.test());
                ExprKind::Event { verb: self.name()?, tests: tests.collect::<Option<_>>()? }
            }
            Rule::reference => ExprKind::Reference(self.reference()?),
            Rule::start => {
                let started = self.child(Rule::started)?;
                ExprKind::Start { task: started.child(Rule::reference)?.reference()?, label: started.name() }
            }
            Rule::end => ExprKind::End(self.child(Rule::ended)?.name()?),
            _ => return None,
        };
        Some(Expr { kind, span: self.span() })
    }

    fn sequence(&self) -> Option<Vec<(Expr, bool)>> {
        let mut items: Vec<(Expr, bool)> = Vec::new();
        for child in self.children() {
            match child.rule() {
                Rule::then_word => items.last_mut()?.1 = true,
                _ => items.push((child.expr()?, false)),
            }
        }
        Some(items)
    }

    fn item(&self) -> Option<Expr> {
        let wrap = |kind| Expr { kind, span: self.span() };
        let mut expr = self.children().find_map(|child| child.expr())?;
        if self.child(Rule::observe).is_some() {
            expr = wrap(ExprKind::Observe(expr.into()));
        } else if self.child(Rule::bang).is_some() {
            expr = wrap(ExprKind::Absent(expr.into()));
        }
        let conditions: Vec<_> =
            self.each(Rule::condition).map(|condition| condition.criterion()).collect::<Option<_>>()?;
        if !conditions.is_empty() {
            expr = wrap(ExprKind::Guarded { step: expr.into(), conditions });
        }
        let Some(repetition) = self.child(Rule::repetition) else { return Some(expr) };
        let mut counts = repetition.each(Rule::count).map(|count| count.pair.as_str().parse().unwrap_or(u32::MAX));
        let (min, max) = match repetition.pair.as_str() {
            "?" => (0, Some(1)),
            "*" => (0, None),
            "+" => (1, None),
            _ if repetition.child(Rule::comma).is_some() => (counts.next()?, counts.next()),
            _ => counts.next().map(|count| (count, Some(count)))?,
        };
        Some(wrap(ExprKind::Repeat { body: expr.into(), min, max }))
    }

    fn reference(&self) -> Option<Reference> {
        let arguments =
            self.each(Rule::arguments).flat_map(|list| list.children()).filter_map(|child| match child.rule() {
                Rule::rebind => Some(Argument::Rebind(child.child(Rule::variable)?.word())),
                _ => child.operand().map(Argument::Operand),
            });
        Some(Reference { name: self.name()?, arguments: arguments.collect() })
    }

    fn operand(&self) -> Option<Operand> {
        match self.rule() {
            Rule::value => Some(Operand::Value(self.word())),
            Rule::variable => Some(Operand::Variable(self.word())),
            _ => None,
        }
    }

    fn operands(&self) -> Vec<Operand> {
        self.children().filter_map(|child| child.operand()).collect()
    }

    fn test(&self) -> Option<Test> {
        let test = self.children().nth(1)?;
        let kind = match test.rule() {
            Rule::one_of => TestKind::OneOf(test.operands()),
            Rule::none_of => TestKind::NoneOf(test.operands()),
            Rule::contains => TestKind::Contains(test.child(Rule::value)?.word()),
            Rule::rebind => TestKind::Rebind(test.child(Rule::variable)?.word()),
            _ => TestKind::Compare(test.child(Rule::comparison)?.comparison(), test.children().last()?.amount()?),
        };
        Some(Test { field: self.name()?, kind })
    }
}
