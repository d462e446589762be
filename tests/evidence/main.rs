//! Training, evidence and their reports, through the library.

mod answers;
mod calibration;
mod correlation;
mod files;
mod report;
mod search;
mod studies;
mod training;
