//! Textbook statistics. A result that the data leave undefined is `None`.

use statrs::function::beta::beta_reg;

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(n, sum), x| (n + 1.0, sum + x));
    (count > 0.0).then(|| sum / count)
}

/// The unbiased estimate.
pub fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    Some(values.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
}

/// Subtracts their mean from the `values`.
pub fn centre(values: &mut [f64]) {
    let centre = mean(values.iter().copied()).unwrap_or(0.0);
    values.iter_mut().for_each(|value| *value -= centre);
}

pub fn pearson(points: impl Iterator<Item = (f64, f64)> + Clone) -> Option<f64> {
    let (n, x, y) = points.clone().fold((0.0, 0.0, 0.0), |s, (x, y)| (s.0 + 1.0, s.1 + x, s.2 + y));
    let (mean_x, mean_y) = (x / n, y / n);
    let (xx, yy, xy) = points
        .map(|(x, y)| (x - mean_x, y - mean_y))
        .fold((0.0, 0.0, 0.0), |s, (x, y)| (s.0 + x * x, s.1 + y * y, s.2 + x * y));
    // Equal values still differ from their rounded mean.
    let varies = |squares: f64, mean: f64| squares > 1e-20 * n * mean * mean;
    (varies(xx, mean_x) && varies(yy, mean_y))
        .then(|| (xy / (xx.sqrt() * yy.sqrt())).clamp(-1.0, 1.0))
}

/// The two-sided p-value of Student's t-test for the correlation `gamma` of `count` points.
pub fn t_test(gamma: f64, count: usize) -> f64 {
    match count {
        ..=2 => 1.0,
        _ => beta_reg((count - 2) as f64 / 2.0, 0.5, (1.0 - gamma * gamma).clamp(0.0, 1.0)),
    }
}

/// Fits `values` by the `columns`, all centred. Leaves the residuals in `values`, and returns the
/// coefficients. `ridge` is the penalty on each, as a share of its column's sum of squares.
pub fn regress(values: &mut [f64], columns: &[Vec<f64>], ridge: f64) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let equation = |(index, column): (usize, &Vec<f64>)| {
        let mut row: Vec<_> = columns.iter().map(|other| dot(column, other)).collect();
        // The constant keeps a column that never varies at a coefficient of zero.
        row[index] += ridge * row[index] + 1e-12;
        row.push(dot(column, values));
        row
    };
    // The normal equations are positive definite, so elimination needs no pivoting.
    let mut system: Vec<_> = columns.iter().enumerate().map(equation).collect();
    for index in 0..system.len() {
        let pivot: Vec<_> = system[index].iter().map(|cell| cell / system[index][index]).collect();
        for row in &mut system {
            let factor = row[index];
            row.iter_mut().zip(&pivot).for_each(|(cell, pivot)| *cell -= factor * pivot);
        }
        system[index] = pivot;
    }
    let coefficients: Vec<_> = system.iter().map(|row| row[columns.len()]).collect();
    for (column, coefficient) in columns.iter().zip(&coefficients) {
        values.iter_mut().zip(column).for_each(|(value, x)| *value -= coefficient * x);
    }
    coefficients
}
