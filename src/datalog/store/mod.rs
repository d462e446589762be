//! Facts in memory: tables of fixed-width rows, and their indexes.

mod facts;
mod index;
pub mod runs;
mod table;

pub use facts::{Changes, Facts};
pub use index::{Index, Seeker, covers};
pub use table::Table;
