//! Matching with an external knowledge base.

mod changes;
mod dbpedia;
mod endpoint;
mod matching;
mod support;
