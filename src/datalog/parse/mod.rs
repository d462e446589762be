//! From the text of a rule file to its syntax tree.

mod body;
mod cursor;
mod expression;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::ast::{Argument, Atom, Declaration, Literal, Name, Program, Rule, SourceFile, Type};
use crate::error::Result;
use cursor::Cursor;

/// How deeply brackets and operators may nest.
const MAX_DEPTH: usize = 100;

struct Parser<'a> {
    cursor: Cursor<'a>,
    program: Program,
    types: BTreeMap<String, Type>,
    depth: usize,
    /// How many aggregates enclose the cursor.
    aggregates: usize,
    /// Aggregates met inside an expression, which become literals of the body around it.
    hoisted: Vec<Literal>,
    written: Vec<(Range<usize>, usize, String)>,
}

impl Program {
    /// Parses a rule file. `name` is how messages refer to it.
    pub fn parse(name: &str, text: &str) -> Result<Program> {
        let (name, text) = (name.to_owned(), text.to_owned());
        let file = Arc::new(SourceFile { name, text, rules: Default::default() });
        let types = [
            ("number", Type::Number),
            ("float", Type::Float),
            ("symbol", Type::Symbol),
            ("any", Type::Any),
        ];
        let mut parser = Parser {
            cursor: Cursor::new(&file),
            program: Program::default(),
            types: types.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect(),
            depth: 0,
            aggregates: 0,
            hoisted: Vec::new(),
            written: Vec::new(),
        };
        while !parser.cursor.rest().is_empty() {
            if parser.cursor.eat(".") { parser.directive()? } else { parser.rule()? }
        }
        file.rules.get_or_init(|| parser.written);
        Ok(parser.program)
    }
}

impl Parser<'_> {
    fn directive(&mut self) -> Result<()> {
        let directive = self.cursor.word("a directive such as `.decl`")?;
        match directive.text.as_str() {
            "decl" => self.declaration(),
            "type" => self.type_alias(),
            "prefix" => self.prefix(),
            "input" | "output" => {
                let names = self.separated(Self::relation)?;
                if self.cursor.eat("(") && !self.cursor.eat(")") {
                    let message = format!("parameters of `.{}` are not supported", directive.text);
                    return Err(self.cursor.span().error(message));
                }
                let Program { inputs, outputs, .. } = &mut self.program;
                if directive.text == "input" { inputs } else { outputs }.extend(names);
                Ok(())
            }
            other => Err(directive
                .span
                .error(format!("the directive `.{other}` is not supported"))
                .suggest(other, ["decl", "type", "prefix", "input", "output"])),
        }
    }

    fn declaration(&mut self) -> Result<()> {
        let names = self.separated(Self::relation)?;
        let columns = self.bracketed(|parser| {
            let column = parser.cursor.word("a column name")?;
            parser.cursor.expect(":")?;
            Ok((column.text, parser.type_name()?))
        })?;
        if let Some(word @ ("eqrel" | "choice" | "inline" | "brie" | "btree" | "magic")) =
            self.cursor.peek_word()
            && !self.cursor.rest()[word.len()..].starts_with('(')
        {
            return Err(self
                .cursor
                .span()
                .error(format!("the qualifier `{word}` is not supported")));
        }
        let declare = |name| Declaration { name, columns: columns.clone() };
        self.program.declarations.extend(names.into_iter().map(declare));
        Ok(())
    }

    fn type_name(&mut self) -> Result<Type> {
        let Name { text, span } = self.cursor.word("a type")?;
        self.types.get(&text).copied().ok_or_else(|| {
            span.error(format!("the type `{text}` is not declared, or not supported"))
                .help("the types are `symbol`, `number`, `float` and `any`")
                .suggest(&text, self.types.keys())
        })
    }

    fn type_alias(&mut self) -> Result<()> {
        let name = self.cursor.word("a type name")?;
        if !self.cursor.eat("<:") && !self.cursor.eat("=") {
            return Err(self.cursor.expected("`<:` or `=`"));
        }
        if self.cursor.at("[") {
            return Err(self.cursor.span().error("record types are not supported"));
        }
        let kind = self.type_name()?;
        while self.cursor.eat("|") {
            if self.type_name()? != kind {
                return Err(name.span.error("the types of a union must have the same base type"));
            }
        }
        self.types.insert(name.text, kind);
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

    fn rule(&mut self) -> Result<()> {
        let label = self.cursor.offset;
        let name = self.cursor.eat("@").then(|| self.cursor.word("a rule's name")).transpose()?;
        let (span, start) = (self.cursor.span(), self.cursor.offset);
        if self.cursor.at("#") {
            return Err(span
                .error("preprocessor lines are not supported")
                .help("comments start with `//`"));
        }
        let heads = self.separated(Self::atom)?;
        let in_heads = std::mem::take(&mut self.hoisted);
        if self.cursor.at("<=") {
            return Err(self.cursor.span().error("subsumption rules are not supported"));
        }
        let has_body = self.cursor.eat(":-");
        let bodies = if has_body { self.disjunction()? } else { vec![Vec::new()] };
        let name = name.as_ref().unwrap_or(&heads[0].relation).text.clone();
        self.written.push((label..self.cursor.offset + 1, start, name));
        if !self.cursor.eat(".") {
            return Err(self.cursor.expected(if has_body { "`,` or `.`" } else { "`:-` or `.`" }));
        }
        for mut body in bodies {
            body.extend(in_heads.iter().cloned());
            self.program.rules.push(Rule { heads: heads.clone(), body, span: span.clone() });
        }
        Ok(())
    }

    fn relation(&mut self) -> Result<Name> {
        let cursor = &mut self.cursor;
        let name = cursor.peek_prefixed().or(cursor.peek_word()).or(cursor.peek_bracketed());
        Ok(cursor.take(name.ok_or_else(|| cursor.expected("the name of a relation"))?))
    }

    fn atom(&mut self) -> Result<Atom> {
        Ok(Atom { relation: self.relation()?, arguments: self.bracketed(Self::argument)? })
    }

    fn argument(&mut self) -> Result<Argument> {
        let start = self.cursor.offset;
        let span = self.cursor.span();
        let name = match self.cursor.peek_word() {
            _ if self.cursor.peek_prefixed().is_some() => None,
            Some(word) => Some(self.cursor.take(word)),
            None if self.cursor.at("\"") => Some(Name::new(self.cursor.quoted()?, &span)),
            None => None,
        };
        // A column may be called `count`, too.
        let column = name.filter(|_| self.cursor.eat(":") && !self.cursor.at("{"));
        if column.is_none() {
            self.cursor.offset = start;
        }
        Ok(Argument { column, value: self.expression()? })
    }

    /// One or more items, with commas between.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `(item, item)`, or `()`.
    fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.cursor.expect("(")?;
        let items = if self.cursor.at(")") { Vec::new() } else { self.separated(item)? };
        if self.cursor.eat(")") { Ok(items) } else { Err(self.cursor.expected("`,` or `)`")) }
    }

    /// Runs `inner` one level deeper.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        let result = self.deepen().and_then(|()| inner(self));
        self.depth = depth;
        result
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("brackets and operators nest beyond the limit of {MAX_DEPTH}");
            return Err(self.cursor.span().error(message));
        }
        Ok(())
    }
}
