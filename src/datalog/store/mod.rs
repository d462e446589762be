//! Facts in memory: tables of fixed-width rows, and their indexes.

mod facts;
mod index;
mod ranks;
pub mod runs;
mod table;

pub use facts::{Changes, Facts};
pub use index::{Index, Seeker, covers};
pub use ranks::Ranks;
pub use table::Table;
