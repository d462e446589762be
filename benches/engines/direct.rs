//! The same four programs, written directly in datafrog. Each gives its relation `result`.

use std::collections::HashMap;

use datafrog::{Iteration, Relation, RelationLeaper};
use surnia::datalog::Facts;

pub type Pairs = Relation<(u32, u32)>;

/// The input relations as plain integers.
pub struct Input(HashMap<String, Vec<u32>>);

impl Input {
    pub fn new(tables: impl Iterator<Item = (String, Vec<u32>)>) -> Self {
        Input(tables.collect())
    }

    fn rows<const N: usize>(&self, name: &str) -> impl Iterator<Item = [u32; N]> {
        self.0.get(name).into_iter().flat_map(|rows| rows.as_chunks().0).copied()
    }

    fn relation<const N: usize, T: Ord>(
        &self,
        name: &str,
        shape: fn([u32; N]) -> T,
    ) -> Relation<T> {
        self.rows(name).map(shape).collect()
    }
}

pub fn is_result(facts: &Facts, pairs: &Pairs) -> bool {
    facts.rows("result").map(bytemuck::cast_slice::<_, u32>).eq(pairs.iter().map(|&(x, y)| [x, y]))
}

pub fn closure(input: &Input) -> Pairs {
    let edge = input.relation("edge", |[x, y]| (x, y));
    let mut iteration = Iteration::new();
    let result = iteration.variable("result");
    result.extend(edge.iter());
    while iteration.changed() {
        result.from_leapjoin(&result, edge.extend_with(|&(_, y)| y), |&(x, _), &z| (x, z));
    }
    result.complete()
}

pub fn same_generation(input: &Input) -> Pairs {
    let edge = input.relation("edge", |[x, y]| (x, y));
    let mut iteration = Iteration::new();
    let result = iteration.variable("result");
    let half = iteration.variable_indistinct("half");
    let siblings = Relation::from_join(&edge, &edge, |_, &x, &y| (x, y));
    result.extend(siblings.iter().filter(|(x, y)| x != y));
    while iteration.changed() {
        half.from_join(&result, &edge, |_, &b, &x| (b, x));
        result.from_join(&half, &edge, |_, &x, &y| (x, y));
    }
    result.complete()
}

pub fn points_to(input: &Input) -> Pairs {
    let assign = input.relation("assign", |[v, w]| (w, v));
    let load = input.relation("load", |[v, w, f]| (w, (v, f)));
    let store = input.relation("store", |[v, f, w]| (v, (f, w)));
    let mut iteration = Iteration::new();
    let result = iteration.variable("result");
    let heap = iteration.variable("heap");
    let loads = iteration.variable("loads");
    let stores = iteration.variable("stores");
    result.insert(input.relation("new", |[v, o]| (v, o)));
    while iteration.changed() {
        result.from_join(&result, &assign, |_, &o, &v| (v, o));
        loads.from_join(&result, &load, |_, &b, &(v, f)| ((b, f), v));
        result.from_join(&loads, &heap, |_, &v, &o| (v, o));
        stores.from_join(&result, &store, |_, &b, &(f, w)| (w, (b, f)));
        heap.from_join(&stores, &result, |_, &place, &o| (place, o));
    }
    result.complete()
}

fn subroles(input: &Input) -> Pairs {
    let told = input.relation("told_subrole", |[r, s]| (r, s));
    let mut iteration = Iteration::new();
    let under = iteration.variable("under");
    under.insert(input.relation("told_link", |[_, r, _]| (r, r)));
    under.insert(input.relation("chain", |[_, _, r]| (r, r)));
    while iteration.changed() {
        under.from_join(&under, &told, |_, &r, &t| (t, r));
    }
    under.complete()
}

pub fn el(input: &Input) -> Pairs {
    let under = subroles(input);
    let chain = input.relation("chain", |[a, b, t]| (a, (b, t)));
    let half = Relation::from_join(&chain, &under, |_, &(b, t), &r| (b, (r, t)));
    let composes = Relation::from_join(&half, &under, |_, &(r, t), &s| ((r, s), t));
    let second: Relation<_> = composes.iter().map(|&((_, s), _)| (s, ())).collect();
    let on_left = input.relation("some_on_left", |[s, c, e]| (s, (c, e)));
    let triggers = Relation::from_join(&on_left, &under, |_, &(c, e), &r| ((c, r), e));
    let filler = input.relation("some_on_left", |[_, c, _]| (c, ()));

    let conjunct: Relation<_> =
        input.rows("conjunction").flat_map(|[c, d, e]| [(c, d, e), (d, c, e)]).collect();
    let popularity: HashMap<u32, usize> =
        conjunct.chunk_by(|a, b| a.0 == b.0).map(|group| (group[0].0, group.len())).collect();
    let rarer_first = |[c, d, e]: [u32; 3]| match popularity[&c] <= popularity[&d] {
        true => (c, (d, e)),
        false => (d, (c, e)),
    };
    let completes: Relation<_> = input.rows("conjunction").map(rarer_first).collect();
    let told = input.relation("told", |[c, d]| (c, d));
    let told_link = input.relation("told_link", |[c, r, y]| (c, (r, y)));
    let class = input.relation("class", |[c]| c);

    let mut iteration = Iteration::new();
    let subsumer = iteration.variable::<((u32, u32), ())>("subsumer");
    let by_class = iteration.variable_indistinct("subsumer by class");
    let awaited = iteration.variable_indistinct("awaited conjunct");
    let link = iteration.variable("link by end");
    let by_role = iteration.variable_indistinct("link by role");
    let enters = iteration.variable("enters");
    let fills = iteration.variable_indistinct("subsumer that is a filler");
    let entered = iteration.variable_indistinct("filler with a role");
    let propagates = iteration.variable("propagates");
    let goes_on = iteration.variable_indistinct("link that can end a chain");
    let met = iteration.variable_indistinct("two roles that meet");
    let continues = iteration.variable("continues by end");
    subsumer.extend(class.iter().map(|&c| ((c, c), ())));
    subsumer.extend(input.rows("told_link").map(|[_, _, c]| ((c, c), ())));
    enters.insert(input.relation("told_link", |[_, r, y]| (y, r)));
    while iteration.changed() {
        by_class.from_map(&subsumer, |&((x, c), ())| (c, x));
        subsumer.from_join(&by_class, &told, |_, &x, &d| ((x, d), ()));
        awaited.from_join(&by_class, &completes, |_, &x, &(d, e)| ((x, d), e));
        subsumer.from_join(&awaited, &subsumer, |&(x, _), &e, ()| ((x, e), ()));
        link.from_join(&by_class, &told_link, |_, &x, &(r, y)| ((y, r), x));
        fills.from_join(&by_class, &filler, |&c, &y, ()| (y, c));
        entered.from_join(&fills, &enters, |&y, &c, &r| ((c, r), y));
        propagates.from_join(&entered, &triggers, |&(_, r), &y, &e| ((y, r), e));
        subsumer.from_join(&link, &propagates, |_, &x, &e| ((x, e), ()));
        by_role.from_map(&link, |&((z, s), y)| (s, (y, z)));
        goes_on.from_join(&by_role, &second, |&s, &(y, z), ()| (y, (s, z)));
        met.from_join(&goes_on, &enters, |&y, &(s, z), &r| ((r, s), (y, z)));
        continues.from_join(&met, &composes, |&(r, _), &(y, z), &t| ((z, t), (y, r)));
        enters.from_map(&continues, |&(end, _)| end);
        propagates.from_join(&continues, &propagates, |_, &start, &e| (start, e));
    }
    let is_class = |c: &u32| class.binary_search(c).is_ok();
    let pairs = subsumer.complete().elements.into_iter().map(|(pair, ())| pair);
    pairs.filter(|(c, d)| c != d && is_class(c) && is_class(d)).collect()
}
