//! Sorted runs of rows, on datafrog's relations.
//!
//! A run is a flat `Vec<Term>` of distinct rows in ascending order, each `width` terms long. Only
//! this file knows widths at compile time, which keeps the instantiations few.

use std::cmp::Ordering;

use datafrog::Relation;

use crate::datalog::Term;

#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Row<const N: usize>([Term; N]);

impl<const N: usize> Row<N> {
    /// Up to four columns as one integer, which compares without branching.
    #[inline(always)]
    fn packed(columns: &[Term]) -> u128 {
        columns.iter().fold(0, |packed, term| packed << 32 | u128::from(term.bits()))
    }
}

impl<const N: usize> AsRef<[Term]> for Row<N> {
    fn as_ref(&self) -> &[Term] {
        &self.0
    }
}

impl<const N: usize> Ord for Row<N> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let ((a, a_rest), (b, b_rest)) = (self.0.split_at(N.min(4)), other.0.split_at(N.min(4)));
        let head = Self::packed(a).cmp(&Self::packed(b));
        head.then_with(|| Self::packed(a_rest).cmp(&Self::packed(b_rest)))
    }
}

impl<const N: usize> PartialOrd for Row<N> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        if N <= 4 {
            Self::packed(&self.0) < Self::packed(&other.0)
        } else {
            self.cmp(other).is_lt()
        }
    }
}

fn typed<const N: usize>(rows: Vec<Term>) -> Vec<Row<N>> {
    // The cast needs a capacity of whole rows.
    bytemuck::try_cast_vec(rows)
        .unwrap_or_else(|(_, rows)| bytemuck::cast_slice_box(rows.into_boxed_slice()).into_vec())
}

/// Evaluates `$body` with each `$run` as a vector of rows, and flattens the vector that it gives.
macro_rules! with_rows {
    ($width:expr, ($($run:ident),+) => $body:expr) => {
        match $width {
            1 => with_rows!(@fixed 1, $($run),+ => $body),
            2 => with_rows!(@fixed 2, $($run),+ => $body),
            3 => with_rows!(@fixed 3, $($run),+ => $body),
            4 => with_rows!(@fixed 4, $($run),+ => $body),
            5 => with_rows!(@fixed 5, $($run),+ => $body),
            6 => with_rows!(@fixed 6, $($run),+ => $body),
            7 => with_rows!(@fixed 7, $($run),+ => $body),
            8 => with_rows!(@fixed 8, $($run),+ => $body),
            width => {
                $(let $run: Vec<&[Term]> = $run.chunks_exact(width).collect();)+
                $body.concat()
            }
        }
    };
    (@fixed $n:literal, $($run:ident),+ => $body:expr) => {{
        $(let $run = typed::<$n>($run);)+
        bytemuck::cast_vec($body)
    }};
}

/// Makes a run of rows in any order.
pub fn sort(rows: Vec<Term>, width: usize) -> Vec<Term> {
    if width == 2 {
        return bytemuck::cast_vec(sort_by_groups(typed(rows), sort_pairs));
    }
    with_rows!(width, (rows) => sort_by_groups(rows, |group| group.sort_unstable()))
}

/// Sorts pairs that share their first term. If the second terms lie close together, a bitmap does
/// it in one pass. The last pair then fills the places of the repeats.
fn sort_pairs(group: &mut [Row<2>]) {
    const WORDS: usize = 256;
    if group.len() < 24 {
        return group.sort_unstable();
    }
    let seconds = group.iter().map(|row| row.0[1].bits());
    let (low, high) = seconds.clone().fold((u32::MAX, 0), |(a, b), x| (a.min(x), b.max(x)));
    let words = (high - low) as usize / 64 + 1;
    if words > WORDS.min(2 * group.len()) {
        return group.sort_unstable();
    }
    let mut bitmap = [0_u64; WORDS];
    seconds.for_each(|x| bitmap[(x - low) as usize / 64 % WORDS] |= 1 << ((x - low) % 64));
    let mut next = 0;
    for (word, &(mut bits)) in (0..).zip(&bitmap[..words]) {
        while bits != 0 {
            group[next].0[1] = bytemuck::cast(low + word * 64 + bits.trailing_zeros());
            (next, bits) = (next + 1, bits & (bits - 1));
        }
    }
    let last = group[next - 1];
    group[next..].fill(last);
}

/// Orders by the first column, which joins often keep in order, and then each group by itself.
fn sort_by_groups<R: Ord + Copy + AsRef<[Term]>>(
    mut rows: Vec<R>,
    sort_group: impl Fn(&mut [R]),
) -> Vec<R> {
    let first = |row: &R| row.as_ref()[0].bits();
    if !rows.is_sorted_by_key(first) {
        if rows.len() < 1 << 9 {
            return Relation::from_vec(rows).elements;
        }
        radix_sort(&mut rows, first);
    }
    rows.chunk_by_mut(|a, b| first(a) == first(b)).for_each(sort_group);
    rows.dedup();
    rows
}

/// Sorts on just the bits in which the keys differ.
fn radix_sort<R: Copy>(rows: &mut Vec<R>, key: impl Fn(&R) -> u32) {
    const DIGIT: u32 = 11;
    let some = key(&rows[0]);
    let mut differing = rows.iter().fold(0, |bits, row| bits | key(row) ^ some);
    let mut other = rows.clone();
    while differing != 0 {
        let shift = differing.trailing_zeros();
        let digit = |row: &R| (key(row) >> shift) as usize % (1 << DIGIT);
        let mut next = [0_usize; 1 << DIGIT];
        rows.iter().for_each(|row| next[digit(row)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for row in rows.iter() {
            let next = &mut next[digit(row)];
            other[*next] = *row;
            *next += 1;
        }
        std::mem::swap(rows, &mut other);
        differing &= u32::MAX.checked_shl(shift + DIGIT).unwrap_or(0);
    }
}

/// The union of two runs.
pub fn merge(left: Vec<Term>, right: Vec<Term>, width: usize) -> Vec<Term> {
    let (long, short) = if left.len() < right.len() { (right, left) } else { (left, right) };
    let is_large = long.len() >= LARGE_RUN && std::env::var_os("NOINPLACE").is_none();
    with_rows!(width, (long, short) => match is_large {
        true => merge_in_place(long, &short),
        false => Relation { elements: long }.merge(Relation { elements: short }).elements,
    })
}

/// A run of this many terms is merged in place, since fresh pages cost more than the merge does.
const LARGE_RUN: usize = 1 << 14;

/// Merges from the back, into the room that `long` has or gets.
fn merge_in_place<R: Ord + Copy>(mut long: Vec<R>, short: &[R]) -> Vec<R> {
    let (mut from, mut to) = (long.len(), long.len() + short.len());
    long.extend_from_slice(short);
    for &row in short.iter().rev() {
        while from > 0 && row < long[from - 1] {
            long[to - 1] = long[from - 1];
            (from, to) = (from - 1, to - 1);
        }
        if from == 0 || long[from - 1] != row {
            to -= 1;
            long[to] = row;
        }
    }
    // The rows that both had leave a gap.
    long.drain(from..to);
    long
}

/// The union of any number of runs.
pub fn merge_all(mut runs: Vec<Vec<Term>>, width: usize, parallel: bool) -> Vec<Term> {
    if runs.len() <= 1 {
        return runs.pop().unwrap_or_default();
    }
    // Halves of equal weight, so that a long run is copied only a few times.
    let total: usize = runs.iter().map(Vec::len).sum();
    let mut weight = 0;
    let light = runs.iter().take_while(|run| {
        weight += run.len();
        2 * weight <= total
    });
    let later = runs.split_off(light.count().clamp(1, runs.len() - 1));
    let half = |runs| move || merge_all(runs, width, parallel);
    let (left, right) = match parallel && total > 1 << 15 {
        true => rayon::join(half(runs), half(later)),
        false => (half(runs)(), half(later)()),
    };
    merge(left, right, width)
}

/// Adds a run to a stack of runs, merging so that each is over four times as long as the next.
pub fn stack(runs: &mut Vec<Vec<Term>>, mut run: Vec<Term>, width: usize) {
    if run.is_empty() {
        return;
    }
    while let Some(last) = runs.pop_if(|last| last.len() <= 4 * run.len()) {
        run = merge(last, run, width);
    }
    runs.push(run);
}

/// Removes from `run` the rows that the run `known` has.
pub fn subtract(run: &mut Vec<Term>, known: &[Term], width: usize) {
    fn keep_unknown<R: Ord + Copy>(rows: &mut [R], mut known: &[R]) -> usize {
        if std::env::var_os("GALLOP").is_some() {
            let mut kept = 0;
            for at in 0..rows.len() {
                let row = rows[at];
                known = &known[gallop(0, known.len(), |i| known[i] < row)..];
                rows[kept] = row;
                kept += usize::from(known.first() != Some(&row));
            }
            return kept;
        }
        // Hwang and Lin's method: stride to the block that a row would be in, and bisect that. No
        // search waits for the one before it, so the processor runs several at once.
        let stride = (2 * known.len() / rows.len().max(1)).next_power_of_two().max(4);
        let mut kept = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            while known.len() > stride && known[stride - 1] < row {
                known = &known[stride..];
            }
            rows[kept] = row;
            kept += usize::from(known[..stride.min(known.len())].binary_search(&row).is_err());
        }
        kept
    }
    fn fixed<const N: usize>(run: &mut [Term], known: &[Term]) -> usize {
        keep_unknown::<Row<N>>(bytemuck::cast_slice_mut(run), bytemuck::cast_slice(known))
    }
    let kept = match width {
        1 => fixed::<1>(run, known),
        2 => fixed::<2>(run, known),
        3 => fixed::<3>(run, known),
        4 => fixed::<4>(run, known),
        5 => fixed::<5>(run, known),
        6 => fixed::<6>(run, known),
        _ => {
            let mut rows: Vec<&[Term]> = run.chunks_exact(width).collect();
            let mut from = 0;
            let row_at = |i: usize| &known[i * width..][..width];
            rows.retain(|row| {
                from = gallop(from, known.len() / width, |i| row_at(i) < *row);
                !known[from * width..].starts_with(row)
            });
            *run = rows.concat();
            return;
        }
    };
    run.truncate(kept * width);
}

/// The first position in `from..to` that is not `before`, in time logarithmic in its distance.
#[inline(always)]
pub fn gallop(mut from: usize, to: usize, before: impl Fn(usize) -> bool) -> usize {
    if from == to || !before(from) {
        return from;
    }
    let mut step = 1;
    while from + step < to && before(from + step) {
        from += step;
        step *= 2;
    }
    while step > 1 {
        step /= 2;
        if from + step < to && before(from + step) {
            from += step;
        }
    }
    from + 1
}
