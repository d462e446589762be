//! Helper relations: those that a user's rules define for each other.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{Names, PredicateKind, is_bare};
use super::syntax::{atom, atoms, atoms_mut, in_column_order, located};
use crate::datalog::Program;
use crate::datalog::ast::{Atom, Name, Span};
use crate::error::Result;

/// The relations that compiled rules use, which a helper must not be confused with.
const RESERVED: [&str; 7] =
    ["has_type", "has_link", "has_value", "triple", "instance", "related", "valued"];

/// The helpers of a program, with the names of their columns.
pub struct Helpers(BTreeMap<String, Vec<String>>);

impl Helpers {
    /// Declares each head that is no entity of the ontology, and puts the arguments of helpers in
    /// column order. The caller reads the relation `read`; some rule must read each of the others.
    pub fn resolve(program: &mut Program, names: &Names, read: Option<&str>) -> Result<Helpers> {
        if let Some(name) = program.inputs.iter().chain(&program.outputs).next() {
            return Err(name.span.error("these rules take no `.input` or `.output`").help(
                "a table is read by its name, and a head that is in the ontology is an output",
            ));
        }
        let mut known: BTreeSet<_> =
            program.declarations.iter().map(|declared| declared.name.text.clone()).collect();
        let heads: Vec<_> = program.rules.iter().flat_map(|rule| rule.heads.clone()).collect();
        for Atom { relation, arguments } in heads {
            let is_new = is_bare(&relation.text) && !known.contains(&relation.text);
            if is_new && !names.has_predicate(&relation.text) {
                known.insert(relation.text.clone());
                program.declare(relation, arguments.len());
            }
        }
        check_use(program, names, read)?;
        let columns = program.declarations.iter().map(|declared| {
            let columns = declared.columns.iter().map(|(name, _)| name.clone()).collect();
            (declared.name.text.clone(), columns)
        });
        let helpers = Helpers(columns.collect());
        for rule in &mut program.rules {
            for atom in rule.heads.iter_mut().chain(atoms_mut(&mut rule.body)) {
                if let Some(columns) = helpers.columns(&atom.relation.text) {
                    *atom = Atom::new(atom.relation.clone(), in_column_order(atom, columns)?);
                }
            }
        }
        Ok(helpers)
    }

    pub fn columns(&self, relation: &str) -> Option<&[String]> {
        self.0.get(relation).map(Vec::as_slice)
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.0.contains_key(&atom.relation.text)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Turns each head that is no helper into `has_type`, `has_link` or `has_value`, the outputs.
    pub fn assert_other_heads(&self, program: &mut Program, names: &Names) -> Result<()> {
        for head in program.rules.iter_mut().flat_map(|rule| &mut rule.heads) {
            if !self.has(head) {
                let (kind, values) = names.assertion(head)?;
                *head = atom(kind.asserted(), &head.relation.span, values);
            }
        }
        for kind in PredicateKind::ALL {
            program.declare(Name::new(kind.asserted(), &Span::default()), kind.arity() + 1);
        }
        program.select_outputs(PredicateKind::ALL.map(PredicateKind::asserted));
        Ok(())
    }
}

/// A helper that is never read, or never defined, is almost always a misspelt name.
fn check_use(program: &Program, names: &Names, read: Option<&str>) -> Result<()> {
    let relation = |atom: &Atom| atom.relation.text.clone();
    let bodies = program.rules.iter().flat_map(|rule| atoms(&rule.body));
    let read: BTreeSet<_> = bodies.map(relation).chain(read.map(str::to_owned)).collect();
    let defined: BTreeSet<_> = program.rules.iter().flat_map(|r| &r.heads).map(relation).collect();
    for Name { text, span } in program.declarations.iter().map(|declared| &declared.name) {
        if RESERVED.contains(&text.as_str()) {
            return Err(span.error(format!("the name `{text}` is reserved")));
        }
        if !defined.contains(text) {
            return Err(span
                .error(format!("no rule defines `{text}`"))
                .help("a table needs no `.decl`")
                .suggest(text, &defined));
        }
        if !read.contains(text) {
            let message = format!("`{text}` is not in the ontology, and no rule reads it");
            let known = names.local_names().chain(read.iter().map(String::as_str));
            return located(Err(crate::Error::input(message).suggest(text, known)), span);
        }
    }
    Ok(())
}
