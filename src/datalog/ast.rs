//! Programs as they are written.
//!
//! The syntax tree is public because other languages compile to it. Named columns, prefixed names
//! and `x?` belong to mappings, which resolve them before a program is planned.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::error::{Error, Place};

/// The declarations and rules of one or more files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub declarations: Vec<Declaration>,
    /// The relations whose facts the caller supplies.
    pub inputs: Vec<Name>,
    /// The relations that the caller reads.
    pub outputs: Vec<Name>,
    pub rules: Vec<Rule>,
    /// From `.prefix p: <iri>`. The default prefix has the empty name.
    pub prefixes: BTreeMap<String, String>,
    /// Each relation of an `.input`, `.output` or `.printsize` line, with that line's parameters.
    pub forms: Vec<(String, FileForm)>,
}

/// How a relation is read or written. What is not set is as in Soufflé.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileForm {
    pub direction: Direction,
    pub file: Option<String>,
    pub delimiter: Option<String>,
    pub has_header: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    #[default]
    Read,
    Write,
    /// To standard output.
    Print,
    /// Only its number of rows, to standard output.
    Count,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: Name,
    pub columns: Vec<(String, Type)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// An integer.
    Number,
    Float,
    /// Any constant but a number: a text, an IRI or a compound.
    Symbol,
    /// Any constant.
    Any,
}

/// `head, head :- body.` A fact is a rule with no body. The parser multiplies disjunctions out.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub heads: Vec<Atom>,
    pub body: Vec<Literal>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    /// `name`, `prefix:name`, `:name` or `<iri>`, as written.
    pub relation: Name,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// The `column` of `column: value`. A colon with no space after it makes a prefixed name.
    pub column: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Atom(Atom),
    Not(Atom),
    /// A test, or with `=` the definition of a variable that is not bound otherwise.
    Compare(Comparison, Expr, Expr),
    /// A built-in test such as `is_number(x)`, which must come out as `holds`.
    Test {
        test: Test,
        arguments: Vec<Expr>,
        holds: bool,
        span: Span,
    },
    /// `result = sum value : { body }`. A count has no value.
    Aggregate {
        result: Expr,
        aggregate: Aggregate,
        value: Option<Expr>,
        body: Vec<Literal>,
    },
    /// `rank = latest limit by (order) : { body }`, an as-of join.
    Latest {
        rank: Name,
        limit: usize,
        order: Vec<Name>,
        body: Vec<Literal>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Variable(String),
    /// `x?`: a variable that may be missing.
    Optional(String),
    /// `_`
    Wildcard,
    Integer(i64),
    Float(f64),
    Text(String),
    /// A constant that is interned already. Only generated programs have these.
    Term(super::Term),
    /// `prefix:local`, or `:local` with the empty prefix.
    Prefixed(String, String),
    /// `<prefix:text{x}text>` or `<https://text{x}>`. With no `{x}`, a constant IRI.
    Template(Vec<Piece>),
    Call(Function, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// A value, percent-encoded as in R2RML.
    Value(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Aggregate {
    Count,
    Sum,
    Min,
    Max,
    Mean,
}

/// The built-in tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Test {
    /// `is_present(x)`: `x` is not the missing value.
    Present,
    Number,
    Integer,
    Text,
    Iri,
    /// `contains(part, whole)`
    Contains,
    /// `match(pattern, text)`: the regular expression matches the whole text.
    Match,
}

/// The operators and built-in functions. Each gives the missing value if an argument is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    /// `/`. The planner turns it into [`Function::Quotient`] between two declared integers.
    Divide,
    /// `div(a, b)`: division, rounded toward zero.
    Quotient,
    Remainder,
    Power,
    Negate,
    Abs,
    Floor,
    Min,
    Max,
    Concat,
    Length,
    Substring,
    Lower,
    Upper,
    ToNumber,
    ToFloat,
    ToText,
    /// `iri(text)`: the IRI with that text.
    ToIri,
    /// `iri_safe(x)`: the text of `x`, percent-encoded for use within an IRI.
    IriSafe,
    /// `time(text)`: an ISO 8601 date or time, as seconds since 1970. UTC unless it has an offset.
    Time,
    /// `weekday(seconds)`: 1 for Monday to 7 for Sunday, in UTC.
    Weekday,
    /// `pair(a, b)`: a constant that stands for the two together, and equals nothing else.
    Pair,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Where something was written. The default span is nowhere, for generated rules.
#[derive(Clone, Default)]
pub struct Span(Option<(Arc<SourceFile>, usize)>);

#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// Each rule's extent, where its first head starts, and its name. Set by the parser.
    pub(super) rules: OnceLock<Vec<(Range<usize>, usize, String)>>,
}

/// A rule as its author knows it, whatever has been made of it since.
#[derive(Clone, Debug)]
pub struct WrittenRule<'a> {
    /// From `@name` before the rule, or else the relation of its first head. Rules may share one.
    pub name: &'a str,
    pub is_labelled: bool,
    /// Without the label.
    pub text: &'a str,
    /// Its bytes in the file, with the label.
    pub extent: Range<usize>,
    pub span: Span,
}

/// A rule as reports show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct NamedRule {
    pub rule: String,
    pub place: String,
    /// On one line.
    pub text: String,
}

impl Span {
    /// The rule that this place is in. One that a mapping or a query made may have no name.
    pub fn named_rule(&self) -> NamedRule {
        self.rule().map_or_else(NamedRule::default, |WrittenRule { name, text, span, .. }| {
            let text = text.lines().map(str::trim).join(" ");
            NamedRule { rule: name.to_owned(), place: format!("{span:?}"), text }
        })
    }

    pub fn new(file: &Arc<SourceFile>, offset: usize) -> Self {
        Span(Some((file.clone(), offset)))
    }

    pub fn place(&self) -> Option<Place> {
        self.0.as_ref().map(|(file, offset)| Place::at(&file.name, &file.text, *offset))
    }

    fn identity(&self) -> Option<(&str, usize)> {
        self.0.as_ref().map(|(file, offset)| (file.name.as_str(), *offset))
    }

    /// The rule that this place is in.
    pub fn rule(&self) -> Option<WrittenRule<'_>> {
        let (file, offset) = self.0.as_ref()?;
        let rules = file.rules.get()?;
        let (extent, start, name) = rules.get(rules.partition_point(|(r, ..)| r.end <= *offset))?;
        extent.contains(offset).then(|| WrittenRule {
            name,
            is_labelled: extent.start != *start,
            text: &file.text[*start..extent.end],
            extent: extent.clone(),
            span: Span::new(file, *start),
        })
    }

    /// Bad input at this place.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        self.place().into_iter().fold(Error::input(message), Error::at)
    }
}

/// By the file's name, so that two readings of a file give equal programs.
impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place().map_or(Ok(()), |place| write!(f, "{place}"))
    }
}

impl std::fmt::Display for Declaration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let column = |(name, kind): &(String, Type)| {
            format!("{name}: {}", format!("{kind:?}").to_lowercase())
        };
        write!(f, "{}({})", self.name.text, self.columns.iter().map(column).format(", "))
    }
}

impl Name {
    pub fn new(text: impl Into<String>, span: &Span) -> Self {
        Name { text: text.into(), span: span.clone() }
    }
}

impl Atom {
    /// An atom with its arguments in column order.
    pub fn new(relation: Name, values: impl IntoIterator<Item = Expr>) -> Self {
        let arguments = values.into_iter().map(|value| Argument { column: None, value }).collect();
        Atom { relation, arguments }
    }

    pub fn values(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().map(|argument| &argument.value)
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: &Span) -> Self {
        Expr { kind, span: span.clone() }
    }

    pub fn variable(name: impl Into<String>, span: &Span) -> Self {
        Expr::new(ExprKind::Variable(name.into()), span)
    }

    /// Calls `visit` on this expression and then on each one within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Call(_, arguments) => arguments.iter().for_each(|inner| inner.walk(visit)),
            ExprKind::Template(pieces) => pieces.iter().for_each(|piece| {
                if let Piece::Value(inner) = piece {
                    inner.walk(visit);
                }
            }),
            _ => {}
        }
    }
}

impl Program {
    /// Adds the declarations and rules of `other`.
    pub fn extend(&mut self, other: Program) {
        self.declarations.extend(other.declarations);
        self.inputs.extend(other.inputs);
        self.outputs.extend(other.outputs);
        self.rules.extend(other.rules);
        self.prefixes.extend(other.prefixes);
        self.forms.extend(other.forms);
    }

    /// Each rule and fact once, however many bodies its disjunctions stand for.
    pub fn written(&self) -> impl Iterator<Item = WrittenRule<'_>> {
        self.rules.iter().map(|rule| &rule.span).dedup().filter_map(Span::rule)
    }

    pub fn declaration(&self, relation: &str) -> Result<&Declaration, Error> {
        let names = self.declarations.iter().map(|declared| &declared.name.text);
        self.declarations.iter().find(|declared| declared.name.text == relation).ok_or_else(|| {
            Error::input(format!("the rules have no relation `{relation}`"))
                .suggest(relation, names)
        })
    }

    /// Drops the rules that have these names, each of which some rule must have.
    pub fn switch_off(&mut self, names: &[String]) -> Result<(), Error> {
        if let Some(name) = names.iter().find(|name| self.written().all(|r| r.name != *name)) {
            return Err(Program::unknown_rule(name, self.written().map(|rule| rule.name)));
        }
        let is_off = |rule: WrittenRule| names.iter().any(|name| name == rule.name);
        self.rules.retain(|rule| !rule.span.rule().is_some_and(is_off));
        Ok(())
    }

    pub(crate) fn unknown_rule(name: &str, known: impl Iterator<Item = impl AsRef<str>>) -> Error {
        Error::input(format!("no rule has the name `{name}`"))
            .help("`surnia rules list` shows the names")
            .suggest(name, known)
    }

    /// Declares a relation whose columns take any constant.
    pub fn declare(&mut self, name: Name, arity: usize) {
        let columns = (0..arity).map(|column| (format!("c{column}"), Type::Any)).collect();
        self.declarations.push(Declaration { name, columns });
    }

    /// Makes exactly these relations the outputs. What they do not need is never computed.
    pub fn select_outputs<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.outputs = names.into_iter().map(|name| Name::new(name, &Span::default())).collect();
    }
}
