//! How well each transfer went, and its export as CSV.

use itertools::Itertools;

use crate::source::to_cell;

/// A target's test AUC when trained alone, and with hard and soft transfer from a source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aucs {
    pub local: f64,
    pub hard: f64,
    pub soft: f64,
}

impl Aucs {
    /// The feature specificity index: what is lost by keeping the source's layers unchanged.
    pub fn fsi(self) -> f64 {
        self.local - self.hard
    }

    /// The feature generality index: what is gained by starting from them.
    pub fn fgi(self) -> f64 {
        self.soft - self.local
    }

    /// The feature transferability index, the paper's equation 25.
    pub fn fti(self, omega: [f64; 2]) -> f64 {
        (omega[0] * self.fgi() - omega[1] * self.fsi()) / (omega[0] + omega[1])
    }
}

/// The FTI of ordered pairs of different domains. Pairs may be missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    names: Vec<String>,
    /// By source, then target.
    fti: Vec<Option<f64>>,
}

impl Scores {
    /// Asks `fti` about each source and other target. A value that is not finite is missing.
    pub fn from_fn(names: Vec<String>, mut fti: impl FnMut(usize, usize) -> Option<f64>) -> Self {
        let mut cells = vec![None; names.len() * names.len()];
        for (source, target) in ordered_pairs(names.len()) {
            cells[source * names.len() + target] = fti(source, target).filter(|x| x.is_finite());
        }
        Scores { names, fti: cells }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn get(&self, source: usize, target: usize) -> Option<f64> {
        self.fti[source * self.names.len() + target]
    }

    /// The columns `source,target,fti`, as [`Scores::read`] takes them.
    pub fn to_csv(&self) -> String {
        scores_csv(&self.names, ["fti"], |source, target| self.get(source, target).map(|x| [x]))
    }
}

/// Each source with each other target.
pub(crate) fn ordered_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    itertools::iproduct!(0..count, 0..count).filter(|(source, target)| source != target)
}

/// A table with a row for each ordered pair that has `values`.
pub(crate) fn scores_csv<const N: usize>(
    names: &[String],
    columns: [&str; N],
    values: impl Fn(usize, usize) -> Option<[f64; N]>,
) -> String {
    let write = || -> Result<String, Box<dyn std::error::Error>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(["source", "target"].iter().chain(&columns))?;
        for (source, target) in ordered_pairs(names.len()) {
            if let Some(values) = values(source, target) {
                let values = values.iter().map(f64::to_string).collect_vec();
                table.write_record(
                    [source, target].map(|at| to_cell(&names[at])).iter().chain(&values),
                )?;
            }
        }
        Ok(String::from_utf8(table.into_inner()?)?)
    };
    write().expect("rows of text of one width can be written to memory")
}
