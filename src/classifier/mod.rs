//! Why a classifier says yes: the best union of conjunctive queries over the ontology.
//!
//! [`Knowledge`] maps the data, and a [`Study`] explains labels over it. Rules derive each example's
//! border and its canonical model, which is unravelled into a [`model::Model`] for the [`search`].

mod answers;
mod borders;
mod checks;
mod exceptions;
mod knowledge;
mod labels;
pub mod matching;
mod memory;
pub mod model;
mod numbering;
mod patterns;
mod provenance;
pub mod query;
mod reach;
mod rows;
mod score;
pub mod search;
mod sheet;
mod sparql;
mod study;
mod theory;
mod unravel;
mod why;
mod wording;
mod written;

pub use answers::Answers;
pub use borders::Border;
pub use exceptions::{Exception, ShownRow};
pub use knowledge::{Data, Knowledge, MappingFiles};
pub use memory::{Memory, Work};
pub use reach::Reach;
pub use score::{Fit, Score};
pub use sheet::{LabelFiles, LabelSheet};
pub use study::{Explanation, SearchSummary, Study};
pub use why::{Cited, Why};
