//! Small random databases and ontologies, against the oracle.

use itertools::Itertools;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use regex::Regex;
use surnia::classifier::search::{Mode, Stop};
use surnia::classifier::{Border, Fit, LabelFiles, Study};
use surnia::datalog::Engine;
use surnia::error::ErrorKind;
use surnia::progress::Progress;
use surnia::project::classifier::Sources;
use surnia::rules::Rules;

use crate::oracle::{self, Atom, Axiom, CLASSES, Examples, Model, ROLES, Role, Row, VALUES};
use crate::support::Folder;

pub const INDIVIDUALS: usize = 7;

/// Has a helper, a join and a negation, as well as one rule for each class and role.
const MAPPING: &str = r#"
C0(x) :- member(x, "c0").  C1(x) :- member(x, "c1").  C2(x) :- member(x, "c2").
r0(x, y) :- link(x, "r0", y).  r1(x, y) :- link(x, "r1", y).
size(x, v) :- sizes(x, v).
small(y) :- sizes(y, 0), !member(y, "c0").
C2(x) :- link(x, "r0", y), small(y).
"#;

pub struct Case {
    pub folder: Folder,
    pub rows: Vec<Row>,
    pub axioms: Vec<Axiom>,
    pub random: ChaCha8Rng,
}

fn random_axiom(random: &mut ChaCha8Rng, ql: bool) -> Axiom {
    let [a, b, c] = [(); 3].map(|()| random.random_range(0..CLASSES));
    let role = (random.random_range(0..ROLES), ql && random.random());
    match random.random_range(0..7) {
        0 => Axiom::Both(a, b, c),
        1 => Axiom::SomeOnLeft(role, None, c),
        2 => Axiom::SomeOnLeft(role, (!ql).then_some(a), c),
        3 => Axiom::SomeOnLeft((role.0, true), None, c),
        4 => Axiom::Subrole(random.random_range(0..ROLES), role),
        _ => Axiom::SomeOnRight(a, role, b),
    }
}

fn functional(axiom: &Axiom) -> String {
    let role = |&(r, inverse): &Role| {
        if inverse { format!("ObjectInverseOf(:r{r})") } else { format!(":r{r}") }
    };
    match axiom {
        Axiom::Both(a, b, c) => format!("SubClassOf(ObjectIntersectionOf(:C{a} :C{b}) :C{c})"),
        Axiom::SomeOnLeft((r, true), None, c) if c % 2 == 0 => {
            format!("ObjectPropertyRange(:r{r} :C{c})")
        }
        Axiom::SomeOnLeft(r, None, c) => {
            format!("SubClassOf(ObjectSomeValuesFrom({} owl:Thing) :C{c})", role(r))
        }
        Axiom::SomeOnLeft(r, Some(a), c) => {
            format!("SubClassOf(ObjectSomeValuesFrom({} :C{a}) :C{c})", role(r))
        }
        Axiom::SomeOnRight(a, r, b) => {
            format!("SubClassOf(:C{a} ObjectSomeValuesFrom({} :C{b}))", role(r))
        }
        Axiom::Subrole(r, s) => format!("SubObjectPropertyOf(:r{r} {})", role(s)),
    }
}

/// A row of the first, second or third table.
pub fn random_row(random: &mut ChaCha8Rng, table: usize) -> Row {
    let mut below = |limit| random.random_range(0..limit);
    match table {
        0 => Row::Member(below(INDIVIDUALS), below(CLASSES)),
        1 => Row::Link(below(INDIVIDUALS), below(ROLES), below(INDIVIDUALS)),
        _ => Row::Size(below(INDIVIDUALS), below(VALUES)),
    }
}

/// A row's table and cells.
pub fn cells(row: &Row) -> (&'static str, Vec<String>) {
    match row {
        Row::Member(x, class) => ("member", vec![format!("i{x}"), format!("c{class}")]),
        Row::Link(x, r, y) => ("link", vec![format!("i{x}"), format!("r{r}"), format!("i{y}")]),
        Row::Size(x, value) => ("sizes", vec![format!("i{x}"), value.to_string()]),
    }
}

pub fn assertion(row: &Row) -> String {
    match row {
        Row::Member(x, class) => format!("ClassAssertion(:C{class} :i{x})"),
        Row::Link(x, role, y) => format!("ObjectPropertyAssertion(:r{role} :i{x} :i{y})"),
        Row::Size(x, value) => {
            format!("DataPropertyAssertion(:size :i{x} \"{value}\"^^xsd:integer)")
        }
    }
}

impl Case {
    pub fn new(seed: u64) -> Case {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let ql = random.random();
        let mut axioms =
            (0..random.random_range(0..5)).map(|_| random_axiom(&mut random, ql)).collect_vec();
        // More existentials than this make the plain chase slow.
        let mut existentials = 0;
        axioms.retain(|axiom| {
            existentials += usize::from(matches!(axiom, Axiom::SomeOnRight(..)));
            existentials <= 2
        });
        let kinds = [(0, 5), (1, 8), (2, 3)].into_iter().flat_map(|(kind, n)| vec![kind; n]);
        let rows = kinds.map(|kind| random_row(&mut random, kind)).collect();
        let case = Case { folder: Folder::new(), rows, axioms, random };
        case.write_ontology(false);
        case.write_tables();
        case.folder.write("m.dl", MAPPING);
        case
    }

    /// Writes the axioms, and the rows too as assertions if they are `asserted`.
    pub fn write_ontology(&self, asserted: bool) {
        let declared = (0..INDIVIDUALS).map(|x| format!("Declaration(NamedIndividual(:i{x}))"));
        let assertions = self.rows.iter().filter(|_| asserted).map(assertion);
        let text = declared.chain(self.axioms.iter().map(functional)).chain(assertions).join("\n");
        self.folder.ontology(["C0 C1 C2", "r0 r1", "size"], &text);
    }

    pub fn write_tables(&self) {
        for (table, header) in [("member", "x,c"), ("link", "x,r,y"), ("sizes", "x,v")] {
            let lines = self.rows.iter().map(cells).filter(|(of, _)| *of == table);
            let lines = lines.map(|(_, cells)| cells.join(",")).join("\n");
            self.folder.write(&format!("data/{table}.csv"), format!("{header}\n{lines}"));
        }
    }

    /// Labels some tuples at random.
    fn study(&mut self, arity: usize) -> (Study, Examples) {
        let random = &mut self.random;
        let mut tuples = (0..arity).map(|_| 0..INDIVIDUALS).multi_cartesian_product().collect_vec();
        tuples.shuffle(random);
        tuples.truncate(7);
        let positives = random.random_range(1..6);
        let lines = |tuples: &[Vec<usize>]| {
            tuples.iter().map(|tuple| tuple.iter().map(|x| format!("i{x}")).join(" ")).join("\n")
        };
        self.folder
            .write("yes", lines(&tuples[..positives]))
            .write("no", lines(&tuples[positives..]));
        let mut study = Study::new(LabelFiles::Lists {
            positive: self.folder.path("yes"),
            negative: self.folder.path("no"),
        });
        study.border = [Border::Keys, Border::Shared, Border::Forward][random.random_range(0..3)];
        study.radius = random.random_range(0..3);
        let with_model = |tuple: Vec<usize>| {
            let border = oracle::border(&self.rows, &tuple, study.border, study.radius);
            (tuple, Model::chase(&border, &self.rows, &self.axioms))
        };
        let borders = tuples.into_iter().map(with_model).collect();
        (study, Examples { borders, positives })
    }

    /// A connected query of links and classes, which often forks or cycles.
    pub fn query(&mut self, arity: usize) -> Vec<Atom> {
        let (random, mut variables) = (&mut self.random, arity);
        let atom = |_| {
            let (x, y) = (
                random.random_range(0..variables),
                random.random_range(0..variables + 2).min(variables),
            );
            if random.random_ratio(1, 5) {
                return Atom::Class(x, random.random_range(0..CLASSES));
            }
            variables = variables.max(y + 1);
            let (x, y) = if random.random() { (x, y) } else { (y, x) };
            Atom::Link(x, random.random_range(0..ROLES), y)
        };
        (0..3).map(atom).collect()
    }
}

/// Reads back one of the rules that an explanation prints.
fn parse(rule: &str) -> Vec<Atom> {
    let atoms = Regex::new(r"(\w+)\(([^)]*)\)(?:, v\d* ([<>])= (\d))?").unwrap();
    let mut names: Vec<String> = Vec::new();
    let mut parsed = Vec::new();
    for atom in atoms.captures_iter(rule) {
        let arguments = atom[2].split(", ").collect_vec();
        let mut variable = |name: &str| {
            names.extend((!names.iter().any(|known| known == name)).then(|| name.to_owned()));
            names.iter().position(|known| known == name).unwrap()
        };
        let number =
            |text: &str| text.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        parsed.push(match (&atom[1], &arguments[..]) {
            ("positive", answers) => {
                answers.iter().for_each(|answer| _ = variable(answer));
                continue;
            }
            ("size", [x, "_"]) => Atom::Size(variable(x), 0, VALUES),
            ("size", [x, value]) => match atom.get(3).map(|sign| sign.as_str()) {
                Some(">") => Atom::Size(variable(x), number(&atom[4]), VALUES),
                Some(_) => Atom::Size(variable(x), 0, number(&atom[4])),
                None => Atom::SizeIs(variable(x), number(value)),
            },
            (class, [x]) => Atom::Class(variable(x), number(class)),
            (role, [x, y]) if y.starts_with(':') => {
                Atom::Constant(variable(x), (number(role), false), number(y))
            }
            (role, [x, y]) if x.starts_with(':') => {
                Atom::Constant(variable(y), (number(role), true), number(x))
            }
            (role, [x, y]) => Atom::Link(variable(x), number(role), variable(y)),
            _ => panic!("unexpected atom in {rule}"),
        });
    }
    parsed
}

#[test]
fn the_search_equals_brute_force() {
    let scores = [
        "(z1 + z2) / 2 - 0.005 * atoms",
        "paper",
        "2 * tp / (2 * tp + fp + fn)",
        "-(tp - 2)^2 - fp - 0.01 * atoms",
        "min(z1, z2) / (1 + 0.1 * disjuncts)",
    ];
    let mut proved_on_the_whole_model = 0;
    for seed in 0..150 {
        let mut case = Case::new(seed);
        let (mut study, examples) = case.study(if seed % 4 == 0 { 2 } else { 1 });
        study.goal.score = scores[seed as usize % scores.len()].parse().unwrap();
        study.goal.mode = [Mode::NoFalsePositives, Mode::NoFalseNegatives]
            .get(seed as usize % 7)
            .copied()
            .unwrap_or_default();
        (study.goal.max_atoms, study.goal.max_disjuncts) =
            if seed % 3 == 0 { (3, 2) } else { (2, 3) };
        let (positives, negatives) =
            (examples.positives, examples.borders.len() - examples.positives);

        let disjuncts = examples.disjuncts(study.goal.max_atoms, INDIVIDUALS);
        let unions =
            (1..=study.goal.max_disjuncts).flat_map(|count| disjuncts.iter().combinations(count));
        let fits = unions.map(|union| {
            let (tp, fp) = examples.counts(union.iter().fold(0, |all, part| all | part.0));
            Fit {
                positives,
                negatives,
                tp,
                fp,
                atoms: union.iter().map(|part| part.1).sum(),
                disjuncts: union.len(),
            }
        });
        let suitable = fits.filter(|fit| match study.goal.mode {
            Mode::Best => true,
            Mode::NoFalsePositives => fit.fp == 0,
            Mode::NoFalseNegatives => fit.tp == positives,
        });
        let best = suitable
            .map(|fit| (-(study.goal.score.of(&fit) * 1e9).round() as i64, fit.atoms))
            .min();

        let knowledge =
            case.folder.knowledge(if seed % 10 == 0 { Engine::Live } else { Engine::Batch });
        for max_border_facts in [usize::MAX, 0] {
            study.max_border_facts = max_border_facts;
            let found = match study.run(&knowledge, Progress::default()) {
                Err(error)
                    if error.kind() == ErrorKind::Limit
                        && (best.is_none() || max_border_facts == 0) =>
                {
                    continue;
                }
                found => found.unwrap(),
            };
            let context = format!("seed {seed}, {max_border_facts}: {}", found.rule);
            let coverage = found
                .rule
                .lines()
                .fold(0, |all, rule| all | examples.coverage(&parse(rule), u32::MAX));
            assert_eq!(examples.counts(coverage), (found.fit.tp, found.fit.fp), "{context}");
            let proved = found.search.unwrap().stop == Stop::Proved;
            assert!(proved || !found.borders_copied, "{context}");
            if proved {
                assert_eq!(
                    Some((-(found.score * 1e9).round() as i64, found.fit.atoms)),
                    best,
                    "{context}"
                );
                proved_on_the_whole_model += usize::from(!found.borders_copied);
            }
        }
    }
    assert!(proved_on_the_whole_model > 20);
}

/// Edited rules might relate anything, so under them every border is copied.
#[test]
fn borders_that_are_islands_match_as_their_copies_do() {
    let copies = Folder::new();
    copies.write("canonical.dl", include_str!("../../rules/canonical.dl").to_owned() + "// edited");
    let rules = [Rules::default(), Rules::from_folder(&copies.path("")).unwrap()];
    for seed in 2000..2060 {
        let mut case = Case::new(seed);
        let (mut study, _) = case.study(1 + seed as usize % 2);
        case.rows.retain(|_| case.random.random_bool(0.6));
        case.write_ontology(true);
        (study.goal.max_atoms, study.goal.max_disjuncts) = (3, 2);
        let [shared, copied] = rules.each_ref().map(|rules| {
            let sources =
                Sources { ontology: vec![case.folder.path("o.ofn")], ..Sources::default() };
            let knowledge = sources.load(false, rules, Engine::Batch).unwrap();
            let found = study.run(&knowledge, Progress::default()).unwrap();
            (found.search.unwrap().stop, (found.score * 1e9).round(), found.fit.atoms)
        });
        assert_eq!(shared, copied, "seed {seed}");
    }
}

#[test]
fn matches_on_borders_equal_a_plain_chase() {
    let (mut matched, mut on_the_whole_model) = (0, 0);
    for seed in 1000..1100 {
        let mut case = Case::new(seed);
        let arity = 1 + seed as usize % 2;
        let (mut study, examples) = case.study(arity);
        let knowledge = case.folder.knowledge(Engine::Batch);
        for round in 0..8 {
            let atoms = case.query(arity);
            let body = atoms.iter().map(|atom| match atom {
                Atom::Link(x, role, y) => format!("r{role}(v{x}, v{y})"),
                Atom::Class(x, class) => format!("C{class}(v{x})"),
                _ => unreachable!(),
            });
            let rule = format!(
                "q({}) :- {}.",
                (0..arity).map(|x| format!("v{x}")).join(", "),
                body.format(", ")
            );
            study.query = Some(("query".to_owned(), rule.clone()));
            study.max_border_facts = if round % 2 == 0 { usize::MAX } else { 0 };
            let found = match study.run(&knowledge, Progress::default()) {
                Err(error) if error.kind() == ErrorKind::Limit && study.max_border_facts == 0 => {
                    continue;
                }
                found => found.unwrap(),
            };
            let expected = examples.counts(examples.coverage(&atoms, u32::MAX));
            assert_eq!((found.fit.tp, found.fit.fp), expected, "seed {seed}: {rule}");
            matched += usize::from(found.fit.tp > 0);
            on_the_whole_model += usize::from(!found.borders_copied);
        }
    }
    assert!(matched > 50 && on_the_whole_model > 50, "{matched}, {on_the_whole_model}");
}
