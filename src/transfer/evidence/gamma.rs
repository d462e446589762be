//! Algorithm 2 for a narrator or a context, which depends only on its set of evidence domains.
//!
//! The embedding is 1 or 0, so γ needs just the sums over the set's rows and over the pairs inside
//! the set. They are taken for several relabellings of the domains at once, one in each lane.

use std::array::from_fn;

use super::domain_set::DomainSet;
use super::matrix::Matrix;

/// What is summed over a set's domains, by position in a table's `margins`.
const SENT: usize = 0;
const SENT_FTI: usize = 1;
const SENT_SQUARES: usize = 2;
/// Sent or received.
const TOUCHED: usize = 3;
const TOUCHED_FTI: usize = 4;
const MARGINS: usize = 5;

#[derive(Clone, Copy)]
struct Lanes<const L: usize> {
    values: [f64; L],
}

impl<const L: usize> Lanes<L> {
    const ZERO: Self = Lanes { values: [0.0; L] };

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.values = from_fn(|lane| self.values[lane] + other.values[lane]);
    }
}

pub struct Table<const L: usize> {
    margins: Vec<[Lanes<L>; MARGINS]>,
    /// The margins of all the domains together.
    whole: [f64; MARGINS],
    /// The FTI of each unordered pair, both ways together, as a lower triangle.
    pair_fti: Vec<Lanes<L>>,
    /// How many transfers that is; empty if it is always two.
    pair_counts: Vec<Lanes<L>>,
}

#[inline(always)]
fn triangle(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Table<1> {
    pub fn observed(matrix: &Matrix) -> Self {
        Table::new(matrix, &[(0..matrix.domains()).collect()])
    }

    /// γ and the number of transfers behind it, if it is defined.
    pub fn gamma(&self, set: &DomainSet, scratch: &mut Vec<usize>) -> Option<(f64, usize)> {
        let ([squared], [covariance], [count]) = self.measure(set, scratch);
        (!squared.is_nan()).then(|| (squared.sqrt().min(1.0).copysign(covariance), count as usize))
    }
}

impl<const L: usize> Table<L> {
    /// In each lane, the scores of domain `d` go to the domain `labels[lane][d]`.
    pub fn new(matrix: &Matrix, labels: &[Vec<usize>; L]) -> Self {
        let domains = matrix.domains();
        let complete = matrix.transfers.len() == 2 * triangle(domains);
        let mut table = Table {
            margins: vec![[Lanes::ZERO; MARGINS]; domains],
            whole: [0.0; MARGINS],
            pair_fti: vec![Lanes::ZERO; triangle(domains)],
            pair_counts: vec![Lanes::ZERO; if complete { 0 } else { triangle(domains) }],
        };
        // Centring changes no correlation, and keeps the sums of squares accurate.
        let centre = matrix.mean_where(|_| true).unwrap_or(0.0);
        for transfer in &matrix.transfers {
            let fti = transfer.fti - centre;
            let (sent, received) = ([1.0, fti, fti * fti, 1.0, fti], [0.0, 0.0, 0.0, 1.0, fti]);
            table.whole = from_fn(|margin| table.whole[margin] + sent[margin] + received[margin]);
            for (lane, labels) in labels.iter().enumerate() {
                let (source, target) = (labels[transfer.source], labels[transfer.target]);
                for margin in 0..MARGINS {
                    table.margins[source][margin].values[lane] += sent[margin];
                    table.margins[target][margin].values[lane] += received[margin];
                }
                let pair = triangle(source.max(target)) + source.min(target);
                table.pair_fti[pair].values[lane] += fti;
                if let Some(count) = table.pair_counts.get_mut(pair) {
                    count.values[lane] += 1.0;
                }
            }
        }
        table
    }

    /// γ² in each lane, or NaN where it is undefined.
    #[inline(always)]
    pub fn squared_gamma(&self, set: &DomainSet, scratch: &mut Vec<usize>) -> [f64; L] {
        self.measure(set, scratch).0
    }

    /// γ², a number with the sign of γ, and how many transfers leave the set's domains.
    #[inline(always)]
    fn measure(&self, set: &DomainSet, list: &mut Vec<usize>) -> ([f64; L], [f64; L], [f64; L]) {
        // The work is quadratic in the set, so sum over its complement if that is smaller.
        let outside = 2 * set.len() > self.margins.len();
        set.list(self.margins.len(), outside, list);
        let mut sums = [Lanes::ZERO; MARGINS];
        for &domain in list.iter() {
            sums.iter_mut().zip(&self.margins[domain]).for_each(|(sum, margin)| sum.add(margin));
        }
        let mut sums = sums.map(|sum| sum.values);
        let mut shared_fti = sum_pairs(&self.pair_fti, list);
        let mut shared = match self.pair_counts.is_empty() {
            true => [2.0 * triangle(list.len()) as f64; L],
            false => sum_pairs(&self.pair_counts, list),
        };
        if outside {
            shared = from_fn(|l| self.whole[SENT] - sums[TOUCHED][l] + shared[l]);
            shared_fti = from_fn(|l| self.whole[SENT_FTI] - sums[TOUCHED_FTI][l] + shared_fti[l]);
            for margin in [SENT, SENT_FTI, SENT_SQUARES] {
                sums[margin] = from_fn(|l| self.whole[margin] - sums[margin][l]);
            }
        }
        let (count, fti, squares) = (sums[SENT], sums[SENT_FTI], sums[SENT_SQUARES]);
        let covariance: [f64; L] = from_fn(|l| count[l] * shared_fti[l] - shared[l] * fti[l]);
        let squared = from_fn(|l| {
            let embedding = shared[l] * (count[l] - shared[l]);
            let spread = count[l] * squares[l] - fti[l] * fti[l];
            let rounding = if outside { self.whole[SENT_SQUARES] } else { squares[l] };
            let defined = (embedding > 0.0) & (spread > 1e-12 * count[l] * rounding);
            let squared = covariance[l] * covariance[l] / (embedding * spread);
            if defined { squared } else { f64::NAN }
        });
        (squared, covariance, count)
    }
}

/// The sum of a lower triangle over all pairs from the ascending `list`.
#[inline(always)]
fn sum_pairs<const L: usize>(pairs: &[Lanes<L>], list: &[usize]) -> [f64; L] {
    let mut sum = Lanes::ZERO;
    for (index, &domain) in list.iter().enumerate() {
        let row = &pairs[triangle(domain)..];
        list[..index].iter().for_each(|&other| sum.add(&row[other]));
    }
    sum.values
}

/// The additions that one lane spends on a set of this `size`, roughly.
pub fn cost(size: usize, domains: usize) -> usize {
    let listed = size.min(domains - size);
    triangle(listed) + MARGINS * listed + 20
}
