//! From the text of a rule file to its syntax tree.

mod body;
mod cursor;
mod directive;
mod expression;

use std::ops::Range;
use std::sync::Arc;

use super::ast::{Argument, Atom, Literal, Name, Program, Rule, SourceFile};
use crate::error::Result;
pub use body::{sign, test_name};
use cursor::Cursor;
use directive::Types;
pub use expression::function_name;

/// How deeply brackets and operators may nest.
const MAX_DEPTH: usize = 100;

struct Parser<'a> {
    cursor: Cursor<'a>,
    program: Program,
    types: Types,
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
        let mut parser = Parser {
            cursor: Cursor::new(&file),
            program: Program::default(),
            types: Types::default(),
            depth: 0,
            aggregates: 0,
            hoisted: Vec::new(),
            written: Vec::new(),
        };
        while !parser.cursor.rest().is_empty() {
            if parser.cursor.eat(".") { parser.directive()? } else { parser.rule()? }
        }
        parser.types.resolve(&mut parser.program.declarations)?;
        file.rules.get_or_init(|| parser.written);
        Ok(parser.program)
    }
}

impl Parser<'_> {
    fn rule(&mut self) -> Result<()> {
        let label = self.cursor.offset;
        let name = self.cursor.eat("@").then(|| self.cursor.word("a rule's name")).transpose()?;
        let (span, start) = (self.cursor.span(), self.cursor.offset);
        // Whoever deletes a rule or comments it out may leave its label, which then names nothing.
        if name.is_some() && (self.cursor.lines_since(label) > 1 || !self.is_at_head()) {
            return Ok(());
        }
        if self.cursor.at("#") {
            return Err(span.error("preprocessor lines are not supported").help(
                "comments start with `//`; in place of `#include`, name each file in the command",
            ));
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
        let column = column.filter(|name| name.text != "count" || !self.is_at_atom());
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
