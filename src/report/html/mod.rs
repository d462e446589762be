//! Each explanation as one self-contained page, for a reader who is no expert.
//!
//! Users' text reaches a page only through maud, which escapes it. The only unescaped parts are
//! the style sheet and the script, which are constants.

mod chart;
mod classifier;
mod figures;
mod findings;
mod heat_map;
mod page;
mod study;
mod transfer;

pub use classifier::classifier;
pub use transfer::{scores, study};
