//! Alignments: rules from an external knowledge base's vocabulary to the ontology's.

use std::collections::BTreeSet;

use oxrdf::vocab::rdf;

use super::helpers::Helpers;
use super::names::{Names, PredicateKind, is_bare};
use super::syntax::{add_input, atom, atoms, atoms_mut, located, test, variable};
use crate::datalog::Program;
use crate::datalog::ast::{Atom, Expr, ExprKind, Literal, Name, Rule, Test};
use crate::error::Result;

/// Rules such as `hasHub(x, y) :- dbo:hubAirport(x, y).`, compiled.
#[derive(Clone, Debug, Default)]
pub struct Alignment {
    /// Reads `triple(s, p, o)`, and outputs `has_type`, `has_link` and `has_value`.
    pub program: Program,
    /// The external properties that the rules read. No other triple matters, but for `classes`.
    pub properties: BTreeSet<String>,
    /// The external classes whose `rdf:type` triples the rules read.
    pub classes: BTreeSet<String>,
}

impl Alignment {
    pub fn compile(source: &Program, names: &Names) -> Result<Alignment> {
        let names = &names.with_prefixes(&source.prefixes);
        let mut program = Program { prefixes: names.prefixes().clone(), ..source.clone() };
        let helpers = Helpers::resolve(&mut program, names, None)?;
        let mut alignment = Alignment::default();
        for atom in program.rules.iter_mut().flat_map(|rule| atoms_mut(&mut rule.body)) {
            if !helpers.has(atom) {
                *atom = alignment.read_triple(atom, names, &helpers)?;
            }
        }
        helpers.assert_other_heads(&mut program, names)?;
        program.rules = program.rules.iter().flat_map(guard_each_head).collect();
        // Renamed, the user's helpers cannot clash with the rules that the alignment is run with.
        let declared = program.declarations.iter_mut().map(|declared| &mut declared.name);
        let atoms = (program.rules.iter_mut())
            .flat_map(|rule| rule.heads.iter_mut().chain(atoms_mut(&mut rule.body)));
        for name in declared.chain(atoms.map(|atom| &mut atom.relation)) {
            if helpers.columns(&name.text).is_some() {
                name.text.insert_str(0, "alignment.");
            }
        }
        add_input(&mut program, "triple", 3);
        Ok(Alignment { program, ..alignment })
    }

    /// One program in which `rules` read what the alignment gives, and have the only outputs.
    pub fn followed_by(&self, mut rules: Program) -> Program {
        rules.extend(Program { outputs: Vec::new(), ..self.program.clone() });
        rules
    }

    /// Refuses a rule that needs more than the triples of its subject and of that one's objects,
    /// which is all that is fetched from an endpoint.
    pub fn check_reads_nearby(&self) -> Result<()> {
        let at =
            |atom: &Atom, column| atom.values().nth(column).and_then(variable).map(String::from);
        let is_triple = |atom: &Atom| atom.relation.text == "triple";
        for (rule, head) in
            self.program.rules.iter().flat_map(|r| r.heads.iter().map(move |h| (r, h)))
        {
            let subject = at(head, 0);
            let ends = rule.body.iter().filter_map(|literal| match literal {
                Literal::Atom(atom) if is_triple(atom) && at(atom, 0) == subject => at(atom, 2),
                _ => None,
            });
            let ends: Vec<_> = ends.collect();
            let is_near = |atom: &&Atom| {
                at(atom, 0).is_some_and(|x| {
                    Some(&x) == subject.as_ref() || (is_triple(atom) && ends.contains(&x))
                })
            };
            if let Some(far) = atoms(&rule.body).into_iter().find(|atom| !is_near(atom)) {
                let message = "from an endpoint, a rule can read only the triples of its head's \
                               subject, and of that subject's objects";
                return Err(far.relation.span.error(message).help("import from a dump instead"));
            }
        }
        Ok(())
    }

    fn read_triple(&mut self, read: &Atom, names: &Names, helpers: &Helpers) -> Result<Atom> {
        let Name { text, span } = &read.relation;
        if is_bare(text) {
            return Err(span
                .error(format!("no rule defines `{text}`"))
                .help("an external class or property has a prefix, as in `dbo:Airport(x)`")
                .suggest(text, helpers.names()));
        }
        let iri = located(names.iri(text), span)?;
        let constant = |iri: &str| Expr::new(ExprKind::Term(names.terms().iri(iri)), span);
        let values = match read.values().cloned().collect::<Vec<_>>()[..] {
            [ref x] => {
                self.classes.insert(iri.clone());
                [x.clone(), constant(rdf::TYPE.as_str()), constant(&iri)]
            }
            [ref x, ref y] => {
                self.properties.insert(iri.clone());
                [x.clone(), constant(&iri), y.clone()]
            }
            _ => return Err(span.error("a class takes one argument, and a property two")),
        };
        Ok(atom("triple", span, values))
    }
}

/// One rule for each head, which skips the triples of the wrong sort. Real bases have them: a
/// city that is a text, or a height that is a link.
fn guard_each_head(rule: &Rule) -> Vec<Rule> {
    let guarded = |head: &Atom| {
        let mut body = rule.body.clone();
        if let Some(kind) = PredicateKind::of_asserted(&head.relation.text) {
            for (position, value) in head.values().enumerate() {
                let is_individual = kind.individuals().contains(&position);
                body.extend(variable(value).map(|_| test(Test::Iri, is_individual, value)));
            }
        }
        Rule { heads: vec![head.clone()], body, span: rule.span.clone() }
    };
    rule.heads.iter().map(guarded).collect()
}
