//! Ontologies: axioms, readers, writers, the normal form, and the account of what was left out.

mod datatype;
mod english;
pub mod iri;
mod left_out;
mod literal;
mod normal;
mod ontology;
mod question;
mod read;
mod statement;
mod syntax;
mod triple;
mod vocabulary;
mod write;

pub use english::with_article;
pub use iri::{Prefixes, local_name};
pub use left_out::LeftOut;
pub use literal::{from_rdf as rdf_literal, literal, plain_literal};
pub use normal::facts_of;
pub use ontology::{Ontology, Stated};
pub use question::Question;
pub use read::read_triples;
pub use statement::{show_derived, statement};
pub use syntax::{Arguments, Axiom, Kind, Sort, class_iri, class_term, expression};
pub use vocabulary::{Entity, Vocabulary};
pub use write::Writer;
pub(crate) use write::quoted;
