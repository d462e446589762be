//! Why a model transfers from one domain to another.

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
