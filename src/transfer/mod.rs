//! Why a model transfers from one domain to another.

pub(crate) mod assertions;
pub(crate) mod closer;
pub(crate) mod closures;
pub(crate) mod domains;
pub(crate) mod encoding;
pub mod evidence;
pub mod import;
pub(crate) mod knowledge;
pub mod learning;
pub(crate) mod roots;
pub mod settings;
pub(crate) mod tally;

/// Does all the work, and reports the first fault in order, whichever thread came to one first.
fn in_order<T: Send>(
    work: impl rayon::iter::IndexedParallelIterator<Item = crate::Result<T>>,
) -> crate::Result<Vec<T>> {
    rayon::iter::ParallelIterator::collect::<Vec<_>>(work.with_max_len(1)).into_iter().collect()
}
