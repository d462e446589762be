//! Why a model transfers from one domain to another.
