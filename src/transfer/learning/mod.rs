//! The CNN, and the matrix of transfers between domains.
