//! The lines that start with a full stop: declarations, types, prefixes, inputs and outputs.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::Parser;
use crate::datalog::ast::{Declaration, Direction, FileForm, Name, Type};
use crate::error::Result;

const BASE_TYPES: [(&str, Type); 4] = [
    ("number", Type::Number),
    ("float", Type::Float),
    ("symbol", Type::Symbol),
    ("any", Type::Any),
];

/// Qualifiers that choose how Soufflé stores or evaluates a relation, and leave its facts alone.
const HINTS: [&str; 7] =
    ["btree", "brie", "inline", "no_inline", "magic", "no_magic", "overridable"];
const REFUSED_QUALIFIERS: [&str; 6] =
    ["eqrel", "choice", "btree_delete", "input", "output", "printsize"];

/// The types of a file. One may be used before it is declared, so they are resolved at the end.
#[derive(Default)]
pub struct Types {
    /// The types that each alias or union is made of.
    aliases: BTreeMap<String, Vec<Name>>,
    /// The type of each column of each declaration.
    columns: Vec<Vec<Name>>,
}

impl Types {
    pub fn resolve(&self, declarations: &mut [Declaration]) -> Result<()> {
        let mut known = BTreeMap::from(BASE_TYPES);
        let mut open = self.aliases.iter().collect_vec();
        let is_ready = |known: &BTreeMap<&str, _>, parts: &[Name]| {
            parts.iter().all(|part| known.contains_key(&*part.text))
        };
        while let Some(at) = open.iter().position(|(_, parts)| is_ready(&known, parts)) {
            let (name, parts) = open.swap_remove(at);
            let Ok(kind) = parts.iter().map(|part| known[&*part.text]).all_equal_value() else {
                return Err(parts[0].span.error("the types of a union must have one base type"));
            };
            known.insert(name, kind);
        }
        let base = |Name { text, span }: &Name| {
            known.get(&**text).copied().ok_or_else(|| {
                span.error(format!("the type `{text}` is not declared, or not supported"))
                    .help("the types are `symbol`, `number`, `float` and `any`")
                    .suggest(text, known.keys())
            })
        };
        // An undeclared type is the cause of those that rest on it. With none, they form a cycle.
        let parts = open.iter().flat_map(|(_, parts)| *parts);
        for part in parts.sorted_by_key(|part| self.aliases.contains_key(&part.text)) {
            base(part)?;
        }
        for (declaration, types) in declarations.iter_mut().zip(&self.columns) {
            for ((_, kind), name) in declaration.columns.iter_mut().zip(types) {
                *kind = base(name)?;
            }
        }
        Ok(())
    }
}

impl Parser<'_> {
    pub(super) fn directive(&mut self) -> Result<()> {
        let directive = self.cursor.word("a directive such as `.decl`")?;
        match directive.text.as_str() {
            "decl" => self.declaration(),
            "type" | "symbol_type" => self.type_alias("symbol"),
            "number_type" => self.type_alias("number"),
            "prefix" => self.prefix(),
            "input" => self.transfer(Direction::Read),
            "output" => self.transfer(Direction::Write),
            "printsize" => self.transfer(Direction::Count),
            other => Err(directive
                .span
                .error(format!("the directive `.{other}` is not supported"))
                .suggest(other, ["decl", "type", "prefix", "input", "output", "printsize"])),
        }
    }

    fn declaration(&mut self) -> Result<()> {
        let names = self.separated(Self::relation)?;
        let columns = self.bracketed(|parser| {
            let column = parser.cursor.word("a column name")?;
            parser.cursor.expect(":")?;
            Ok(((column.text, Type::Any), parser.cursor.word("a type")?))
        })?;
        while let Some(word) = self.cursor.peek_word().filter(|_| !self.is_at_head()) {
            if REFUSED_QUALIFIERS.contains(&word) {
                let word = if word == "choice" { "choice-domain" } else { word };
                return Err(self.cursor.unsupported(&format!("the qualifier `{word}`")));
            }
            if !HINTS.contains(&word) {
                break;
            }
            self.cursor.take(word);
        }
        let (columns, types): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        for name in names {
            self.program.declarations.push(Declaration { name, columns: columns.clone() });
            self.types.columns.push(types.clone());
        }
        Ok(())
    }

    /// Soufflé's older form, a name alone, is of the type `bare`.
    fn type_alias(&mut self, bare: &str) -> Result<()> {
        let name = self.cursor.word("a type name")?;
        let mut parts = Vec::new();
        let mut has_more = self.cursor.eat("<:") || self.cursor.eat("=");
        while has_more {
            if self.cursor.at("[") {
                return Err(self.cursor.unsupported("a record type"));
            }
            parts.push(self.cursor.word("a type")?);
            if self.cursor.at("{") {
                return Err(self.cursor.unsupported("an algebraic data type"));
            }
            has_more = self.cursor.eat("|");
        }
        parts.extend(parts.is_empty().then(|| Name::new(bare, &name.span)));
        self.types.aliases.insert(name.text, parts);
        Ok(())
    }

    fn transfer(&mut self, direction: Direction) -> Result<()> {
        let names = self.separated(Self::relation)?;
        let mut form = FileForm { direction, ..FileForm::default() };
        if self.cursor.at("(") {
            self.bracketed(|parser| parser.parameter(&mut form))?;
        }
        let program = &mut self.program;
        program.forms.extend(names.iter().map(|name| (name.text.clone(), form.clone())));
        if direction == Direction::Read { &mut program.inputs } else { &mut program.outputs }
            .extend(names);
        Ok(())
    }

    fn parameter(&mut self, form: &mut FileForm) -> Result<()> {
        let key = self.cursor.word("a parameter such as `filename`")?;
        self.cursor.expect("=")?;
        let value = match self.cursor.at("\"") {
            true => self.cursor.quoted()?,
            false => self.cursor.word("a value")?.text,
        };
        let is_plain = Path::new(&value).file_name().is_some_and(|name| *name == *value);
        match (&*key.text, &*value, form.direction) {
            ("IO", "file", _) => {}
            ("IO", "stdout", Direction::Write) => form.direction = Direction::Print,
            ("filename", _, Direction::Write) if !is_plain => {
                let error = key.span.error("an output's `filename` cannot name a folder");
                return Err(error.help("choose the folder with `-D`"));
            }
            ("filename", ..) => form.file = Some(value),
            ("delimiter", text, _) if !text.is_empty() => form.delimiter = Some(value),
            ("headers", "true" | "false", _) => form.has_header = value == "true",
            (name, ..) => {
                return Err(key
                    .span
                    .error(format!("the parameter `{name}={value}` is not supported"))
                    .help("the parameters are `filename`, `delimiter`, `headers` and `IO=file`, or `IO=stdout` for an output"));
            }
        }
        Ok(())
    }

    fn prefix(&mut self) -> Result<()> {
        let prefix =
            self.cursor.peek_word().map_or(String::new(), |word| self.cursor.take(word).text);
        self.cursor.expect(":")?;
        let iri = self.cursor.peek_bracketed().ok_or_else(|| self.cursor.expected("`<iri>`"))?;
        self.cursor.take(iri);
        self.program.prefixes.insert(prefix, iri[1..iri.len() - 1].to_owned());
        // Turtle ends the line with a full stop, and people copy their prefixes from there.
        if self.cursor.rest().strip_prefix('.').is_some_and(|r| !r.starts_with(char::is_alphabetic))
        {
            self.cursor.eat(".");
        }
        Ok(())
    }
}
