//! Explaining classifiers, and certain answers.

mod answers;
mod command;
mod corpus;
mod oracle;
mod paper;
mod random;
mod sources;
mod support;
mod tls;
mod watch;
