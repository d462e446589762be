//! General factors, particular narrators and core contexts, with their statistics.
//!
//! The hazard here is that transfers are not independent: each domain takes part in many. So
//! every test but the paper's own permutes whole domains, never single transfers.

mod analysis;
mod clustering;
mod difference;
mod domain_set;
mod factors;
mod findings;
mod gamma;
mod knowledge;
mod matrix;
mod permutation;
mod ranking;
mod scores;
mod scores_file;
mod search;
mod settings;
mod spread;
pub(crate) mod statistics;

pub use analysis::{explain_pair, find};
pub use difference::{Change, Difference};
pub use factors::{Part, Rate, Rates};
pub use findings::{
    Claim, Correlation, Count, Evidence, Factor, Finding, KeyCheck, Kind, Overview, PairEvidence,
    PairFinding, Reading,
};
pub use knowledge::{Domain, Entailment, Knowledge, Origin};
pub use ranking::{Comparison, RankedSource, Ranking, Validation, rank_sources, validate_ranking};
pub use scores::{Aucs, Scores};
pub(crate) use scores::{ordered_pairs, scores_csv};
pub use settings::{Settings, Test};
pub use spread::{Bearing, Spread, TOP_PERCENTAGES};
