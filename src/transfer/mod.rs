//! Why a model transfers from one domain to another.

pub mod evidence;
pub mod import;
pub mod learning;
