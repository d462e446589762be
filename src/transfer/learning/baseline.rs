//! Logistic regression, to show whether the network earns its keep.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2};

use super::{DomainData, Rows, auc};

/// The test AUC of a logistic regression on the domain, or `None` if its solver fails.
pub fn logistic_auc(domain: &DomainData) -> Option<f64> {
    let train = Dataset::new(matrix(&domain.train), Array1::from(domain.train.labels.clone()));
    let model = LogisticRegression::default().fit(&train).ok()?;
    // linfa calls the more frequent class positive, whichever it is.
    let sign = if model.labels().pos.class { 1.0 } else { -1.0 };
    let scores = matrix(&domain.test).dot(model.params()).mapv(|score| (sign * score) as f32);
    auc(scores.as_slice()?, &domain.test.labels)
}

fn matrix(rows: &Rows) -> Array2<f64> {
    let value = |(row, column)| f64::from(rows.values[row * rows.width + column]);
    Array2::from_shape_fn((rows.len(), rows.width), value)
}
