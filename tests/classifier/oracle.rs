//! The definitions, followed naively: borders, a plain chase, and every query in turn.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use surnia::classifier::Border;

pub const CLASSES: usize = 3;
pub const ROLES: usize = 2;
pub const VALUES: usize = 3;
/// Deeper than any query, by more than a class can be passed back up.
const CHASE_DEPTH: usize = 7;

/// A role, and whether it is inverted.
pub type Role = (usize, bool);

#[derive(Clone, Copy, Debug)]
pub enum Axiom {
    Both(usize, usize, usize),
    SomeOnLeft(Role, Option<usize>, usize),
    SomeOnRight(usize, Role, usize),
    Subrole(usize, Role),
}

/// A row of the tables `member`, `link` or `size`. Individuals are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Member(usize, usize),
    Link(usize, usize, usize),
    Size(usize, usize),
}

impl Row {
    /// Its individuals, and with `all` its other cells, each tagged with its kind.
    fn constants(self, all: bool) -> Vec<(char, usize)> {
        let (mut constants, other) = match self {
            Row::Member(x, class) => (vec![('i', x)], ('c', class)),
            Row::Link(x, role, y) => (vec![('i', x), ('i', y)], ('r', role)),
            Row::Size(x, value) => (vec![('i', x)], ('v', value)),
        };
        constants.extend(all.then_some(other));
        constants
    }
}

pub fn border(rows: &[Row], tuple: &[usize], notion: Border, radius: usize) -> BTreeSet<Row> {
    let constants = |row: &Row| row.constants(notion == Border::Shared);
    let holds_tuple = |row: &Row| tuple.iter().any(|&x| constants(row).contains(&('i', x)));
    let mut border: BTreeSet<Row> = rows.iter().copied().filter(holds_tuple).collect();
    for _ in 0..radius {
        let known = border.iter().flat_map(constants).collect_vec();
        let considered = if notion == Border::Forward { 1 } else { usize::MAX };
        border.extend(
            rows.iter()
                .filter(|row| constants(row).iter().take(considered).any(|c| known.contains(c))),
        );
    }
    border
}

#[derive(Clone, Default, PartialEq)]
pub struct Model {
    members: BTreeSet<(usize, usize)>,
    links: BTreeSet<(usize, Role, usize)>,
    sizes: BTreeSet<(usize, usize)>,
}

impl Model {
    fn link(&mut self, x: usize, role: Role, y: usize) {
        self.links.extend([(x, role, y), (y, (role.0, !role.1), x)]);
    }

    fn next(&self, x: usize, role: Role) -> impl Iterator<Item = usize> {
        self.links.range((x, role, 0)..=(x, role, usize::MAX)).map(|link| link.2)
    }

    /// Maps the rows as `random::MAPPING` does, and chases. `database` is for its negation.
    pub fn chase(rows: &BTreeSet<Row>, database: &[Row], axioms: &[Axiom]) -> Model {
        let mut model = Model::default();
        for &row in rows {
            match row {
                Row::Member(x, class) => _ = model.members.insert((x, class)),
                Row::Link(x, role, y) => model.link(x, (role, false), y),
                Row::Size(x, value) => _ = model.sizes.insert((x, value)),
            }
            if let Row::Link(x, 0, y) = row
                && rows.contains(&Row::Size(y, 0))
                && !database.contains(&Row::Member(y, 0))
            {
                model.members.insert((x, 2));
            }
        }
        let (mut depths, mut witnessed) = (BTreeMap::<usize, usize>::new(), BTreeSet::new());
        loop {
            let before = model.clone();
            for (number, &axiom) in axioms.iter().enumerate() {
                let has = |x, class| before.members.contains(&(x, class));
                let members =
                    |class| before.members.iter().filter(move |m| m.1 == class).map(|m| m.0);
                let links = |role| before.links.iter().filter(move |link| link.1 == role);
                match axiom {
                    Axiom::Both(a, b, c) => {
                        model.members.extend(members(a).filter(|&x| has(x, b)).map(|x| (x, c)))
                    }
                    Axiom::SomeOnLeft(role, filler, c) => {
                        let filled =
                            links(role).filter(|link| filler.is_none_or(|a| has(link.2, a)));
                        model.members.extend(filled.map(|link| (link.0, c)));
                    }
                    Axiom::Subrole(r, s) => {
                        links((r, false)).for_each(|&(x, _, y)| model.link(x, s, y))
                    }
                    Axiom::SomeOnRight(a, role, b) => {
                        for x in members(a) {
                            let depth = depths.get(&x).map_or(1, |depth| depth + 1);
                            if depth <= CHASE_DEPTH && witnessed.insert((x, number)) {
                                let witness = 1000 + depths.len();
                                depths.insert(witness, depth);
                                model.link(x, role, witness);
                                model.members.insert((witness, b));
                            }
                        }
                    }
                }
            }
            if model == before {
                return model;
            }
        }
    }

    /// Whether the variables after those of `bound` can be chosen so that all `atoms` hold.
    pub fn matches(&self, atoms: &[Atom], bound: &mut BTreeMap<usize, usize>) -> bool {
        let holds = |atom: &Atom| {
            let at = |variable| bound.get(&variable).copied();
            let size = |x, test: &dyn Fn(usize) -> bool| {
                (0..VALUES).any(|v| test(v) && self.sizes.contains(&(x, v)))
            };
            Some(match *atom {
                Atom::Class(x, class) => self.members.contains(&(at(x)?, class)),
                Atom::Link(x, role, y) => self.links.contains(&(at(x)?, (role, false), at(y)?)),
                Atom::Constant(x, role, y) => self.links.contains(&(at(x)?, role, y)),
                Atom::Size(x, low, high) => size(at(x)?, &|v| low <= v && v <= high),
                Atom::SizeIs(x, value) => size(at(x)?, &|v| v == value),
            })
        };
        if atoms.iter().any(|atom| holds(atom) == Some(false)) {
            return false;
        }
        let open = atoms.iter().find_map(|atom| match *atom {
            Atom::Link(x, role, y) => match (bound.get(&x), bound.get(&y)) {
                (Some(&x), None) => Some((x, (role, false), y)),
                (None, Some(&y)) => Some((y, (role, true), x)),
                _ => None,
            },
            _ => None,
        });
        let Some((from, role, variable)) = open else { return true };
        self.next(from, role).any(|node| {
            bound.insert(variable, node);
            let matches = self.matches(atoms, bound);
            bound.remove(&variable);
            matches
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Class(usize, usize),
    Link(usize, usize, usize),
    Constant(usize, Role, usize),
    Size(usize, usize, usize),
    SizeIs(usize, usize),
}

/// Each example's tuple and the model of its border. A coverage has one bit for each.
pub struct Examples {
    pub borders: Vec<(Vec<usize>, Model)>,
    pub positives: usize,
}

impl Examples {
    pub fn coverage(&self, atoms: &[Atom], among: u32) -> u32 {
        let examples = self.borders.iter().enumerate().filter(|(bit, _)| among >> bit & 1 == 1);
        examples
            .filter(|(_, (tuple, model))| {
                model.matches(atoms, &mut tuple.iter().copied().enumerate().collect())
            })
            .map(|(bit, _)| 1 << bit)
            .sum()
    }

    pub fn counts(&self, coverage: u32) -> (usize, usize) {
        let fp = (coverage >> self.positives).count_ones();
        ((coverage.count_ones() - fp) as usize, fp as usize)
    }

    /// The coverage and the size of every disjunct that the search may use.
    pub fn disjuncts(&self, max_atoms: usize, individuals: usize) -> BTreeSet<(u32, usize)> {
        let (arity, all) = (self.borders[0].0.len(), (1 << self.borders.len()) - 1);
        let (mut found, mut level) =
            (BTreeSet::from([(all, 0)]), BTreeMap::from([(vec![], (arity, all))]));
        for size in 1..=max_atoms {
            let mut next = BTreeMap::new();
            for (parent, (variables, among)) in level {
                for atom in atoms_over(variables, individuals).filter(|atom| !parent.contains(atom))
                {
                    let atoms = parent.iter().copied().chain([atom]).sorted().collect_vec();
                    let has_constant =
                        atoms.iter().any(|a| matches!(a, Atom::Constant(..) | Atom::SizeIs(..)));
                    let coverage = self.coverage(&atoms, among);
                    if self.counts(coverage).0
                        >= if has_constant { self.positives.min(2) } else { 1 }
                    {
                        let opens = matches!(atom, Atom::Link(x, _, y) if x.max(y) == variables);
                        found.insert((coverage, size));
                        next.insert(atoms, (variables + usize::from(opens), coverage));
                    }
                }
            }
            level = next;
        }
        found
    }
}

/// Every atom over these variables and perhaps one more.
fn atoms_over(variables: usize, individuals: usize) -> impl Iterator<Item = Atom> {
    let tests = (0..variables).flat_map(move |x| {
        let classes = (0..CLASSES).map(move |class| Atom::Class(x, class));
        let constants = iproduct!(0..ROLES, [false, true], 0..individuals);
        let constants =
            constants.map(move |(role, inverse, y)| Atom::Constant(x, (role, inverse), y));
        let sizes = (0..VALUES)
            .flat_map(move |v| [Atom::Size(x, v, VALUES), Atom::Size(x, 0, v), Atom::SizeIs(x, v)]);
        classes.chain(constants).chain(sizes)
    });
    let links = iproduct!(0..=variables, 0..ROLES, 0..=variables)
        .filter(move |&(x, _, y)| x.min(y) < variables);
    tests.chain(links.map(|(x, role, y)| Atom::Link(x, role, y)))
}
