//! Two rewrites of a mapping that tie its assertions to rows.
//!
//! Both copy each rule under new names and keep the original. Negation and aggregates still read the
//! original relations, so they are evaluated on the whole database.

use std::collections::BTreeMap;

use super::rows::{RowTable, Rows, add_input, atom, expr, name, variable};
use crate::datalog::Program;
use crate::datalog::ast::{Atom, Expr, ExprKind, Literal, Rule};

/// The most rows that one assertion is traced to. Only recursion is likely to need more.
const MAX_SUPPORT: usize = 8;
/// In a column of support, where a rule needs fewer rows than there are columns.
pub const NO_ROW: i64 = -1;

/// The name of a relation's copy.
pub fn copy_of(relation: &str) -> String {
    format!("traced.{relation}")
}

/// The input that says which rows of a table each border has.
pub fn border_of(table: &RowTable) -> String {
    format!("border.{}", table.relation)
}

fn copied(original: &Atom, first: impl IntoIterator<Item = Expr>) -> Atom {
    atom(&copy_of(&original.relation.text), first.into_iter().chain(original.values().cloned()))
}

fn first_argument(atom: &Atom) -> Expr {
    atom.arguments[0].value.clone()
}

impl Rows {
    fn table_of(&self, atom: &Atom) -> Option<&RowTable> {
        self.tables.iter().find(|table| table.relation == atom.relation.text)
    }

    /// The mapping with a copy of each derived relation, which has `columns` more at its start.
    fn with_copies(&self, columns: impl Fn(&str) -> usize, rules: Vec<Rule>) -> Program {
        let mut program = self.program.clone();
        for declared in &self.program.declarations {
            let relation = &declared.name.text;
            if self.tables.iter().all(|table| table.relation != *relation) {
                let mut copy = declared.clone();
                copy.name = name(&copy_of(relation));
                let extra = |column| (format!("traced'{column}"), crate::datalog::ast::Type::Any);
                copy.columns.splice(0..0, (0..columns(relation)).map(extra));
                program.declarations.push(copy);
            }
        }
        program.rules.extend(rules);
        program.outputs.iter_mut().for_each(|output| output.text = copy_of(&output.text));
        program
    }

    /// The mapping of each border alone. The copies start with the border's number, and the new
    /// inputs are `borders` and each table's [`border_of`].
    pub(super) fn per_border(&self) -> Program {
        let border = || variable("border'");
        let copy = |rule: &Rule| {
            let (mut body, mut bound) = (Vec::new(), false);
            for literal in &rule.body {
                let Literal::Atom(read) = literal else {
                    body.push(literal.clone());
                    continue;
                };
                match self.table_of(read) {
                    // The first table is read through the border, and later ones checked against it.
                    Some(table) => {
                        let within = atom(&border_of(table), [border(), first_argument(read)]);
                        body.push(literal.clone());
                        body.insert(body.len() - usize::from(!bound), Literal::Atom(within));
                    }
                    None => body.push(Literal::Atom(copied(read, [border()]))),
                }
                bound = true;
            }
            body.extend((!bound).then(|| Literal::Atom(atom("borders", [border()]))));
            let heads = rule.heads.iter().map(|head| copied(head, [border()])).collect();
            Rule { heads, body, span: rule.span.clone() }
        };
        let mut program = self.with_copies(|_| 1, self.program.rules.iter().map(copy).collect());
        add_input(&mut program, "borders", 1);
        self.tables.iter().for_each(|table| add_input(&mut program, &border_of(table), 2));
        program
    }

    /// The mapping with each fact's support. The copies start with a column that is 1 if the support
    /// is known in full, and then the numbers of its rows.
    pub(super) fn with_support(&self) -> Program {
        let mut widths: BTreeMap<&str, usize> = BTreeMap::new();
        for _ in 0..=self.program.rules.len() * MAX_SUPPORT {
            let before = widths.clone();
            for rule in &self.program.rules {
                let width = |literal: &Literal| match literal {
                    Literal::Atom(read) if self.table_of(read).is_some() => 1,
                    Literal::Atom(read) => before.get(&*read.relation.text).copied().unwrap_or(0),
                    _ => 0,
                };
                let rows = rule.body.iter().map(width).sum::<usize>().min(MAX_SUPPORT + 1);
                for head in &rule.heads {
                    let known = widths.entry(&head.relation.text).or_default();
                    *known = rows.max(*known);
                }
            }
            if widths == before {
                break;
            }
        }
        let width = |relation: &str| widths.get(relation).copied().filter(|&w| w <= MAX_SUPPORT);
        let integer = |n| expr(ExprKind::Integer(n));
        let copy = |rule: &Rule| {
            let (mut rule, mut support, mut known) = (rule.clone(), Vec::new(), true);
            for literal in &mut rule.body {
                let Literal::Atom(read) = literal else { continue };
                if let Some(table) = self.table_of(read) {
                    support.push(table.overall(first_argument(read)));
                } else if let Some(width) = width(&read.relation.text) {
                    let start = support.len();
                    support.extend(
                        (start..start + width).map(|n| variable(format_args!("support'{n}"))),
                    );
                    *read = copied(read, [integer(1)].into_iter().chain(support[start..].to_vec()));
                } else {
                    known = false;
                }
            }
            for head in &mut rule.heads {
                let width = width(&head.relation.text);
                let known = known && support.len() <= width.unwrap_or(MAX_SUPPORT);
                let rows = support.iter().filter(|_| known).cloned();
                let rows = rows
                    .chain(std::iter::repeat(integer(NO_ROW)))
                    .take(width.unwrap_or(MAX_SUPPORT));
                *head = copied(head, [integer(known.into())].into_iter().chain(rows));
            }
            rule
        };
        let columns = |relation: &str| 1 + width(relation).unwrap_or(MAX_SUPPORT);
        self.with_copies(columns, self.program.rules.iter().map(copy).collect())
    }
}
