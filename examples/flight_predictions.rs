//! The black box of `datasets/flights/classifier.toml`: a logistic regression that flags the
//! departures likely to be over 15 minutes late.
//!
//! It is trained on January to August, and prints its answer for every STEP-th flight after that:
//!
//!     cargo run --release --example flight_predictions 40 > datasets/flights/predictions.csv

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use itertools::Itertools;
use linfa::prelude::*;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, Axis};
use surnia::source::Csv;

const FIRST_PREDICTED_MONTH: f64 = 9.0;
const TRAINING_STEP: usize = 5;
/// About a fifth of flights are late, so a risk above this is high.
const RISK: f64 = 0.3;
const WEATHER: [&str; 4] = ["humid", "wind_speed", "precip", "visib"];

struct Flight {
    key: String,
    month: f64,
    carrier: String,
    origin: String,
    /// The hour, the distance, and the weather if it was reported.
    measures: Vec<Option<f64>>,
    late: Option<bool>,
}

/// The cells of these columns, row by row.
fn read(table: &str, columns: &[&str]) -> surnia::Result<Vec<Vec<String>>> {
    let csv = Csv::read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/flights/tables").join(table),
    )?;
    let positions: Vec<usize> = columns.iter().map(|name| csv.column(name)).try_collect()?;
    let mut rows = Vec::new();
    csv.for_each_row(|_, cells| {
        rows.push(positions.iter().map(|&position| cells[position].to_owned()).collect());
        Ok(())
    })?;
    Ok(rows)
}

fn flights() -> surnia::Result<Vec<Flight>> {
    let number = |cell: &String| cell.parse::<f64>().ok();
    let reports = read("weather.csv.gz", &[&["origin", "time_hour"], &WEATHER[..]].concat())?;
    let weather: BTreeMap<_, _> = reports.iter().map(|row| (&row[..2], &row[2..])).collect();
    let columns =
        ["carrier", "flight", "origin", "time_hour", "month", "dep_delay", "hour", "distance"];
    let flight = |row: &Vec<String>| {
        let mut measures = row[6..].iter().map(number).collect_vec();
        measures.extend((0..WEATHER.len()).map(|column| number(&weather.get(&row[2..4])?[column])));
        Flight {
            key: row[..4].join(","),
            month: number(&row[4]).unwrap_or_default(),
            carrier: row[0].clone(),
            origin: row[2].clone(),
            measures,
            late: number(&row[5]).map(|minutes| minutes > 15.0),
        }
    };
    Ok(read("flights.csv.gz", &columns)?.iter().map(flight).collect())
}

/// Standardised measures, with the mean where one is missing, and then carrier and origin flags.
fn features(flights: &[&Flight], training: &[&Flight]) -> Array2<f64> {
    let scale = |column: usize| {
        let known = Array1::from_iter(training.iter().filter_map(|flight| flight.measures[column]));
        (known.mean().unwrap_or_default(), known.std(0.0))
    };
    let scales = (0..training[0].measures.len()).map(scale).collect_vec();
    let codes = training.iter().flat_map(|flight| [&flight.carrier, &flight.origin]);
    let codes = codes.sorted().dedup().collect_vec();
    Array2::from_shape_fn((flights.len(), scales.len() + codes.len()), |(row, column)| {
        let flight = flights[row];
        match scales.get(column) {
            Some((mean, spread)) => flight.measures[column].map_or(0.0, |x| (x - mean) / spread),
            None => {
                f64::from([&flight.carrier, &flight.origin].contains(&codes[column - scales.len()]))
            }
        }
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let step: std::num::NonZeroUsize = std::env::args().nth(1).ok_or("give STEP")?.parse()?;
    let flights = flights()?;
    let (earlier, later): (Vec<&Flight>, Vec<_>) =
        flights.iter().partition(|f| f.month < FIRST_PREDICTED_MONTH);
    let training =
        earlier.into_iter().filter(|f| f.late.is_some()).step_by(TRAINING_STEP).collect_vec();
    let late = Array1::from_iter(training.iter().map(|flight| flight.late == Some(true)));
    let model = LogisticRegression::default().max_iterations(200);
    let model = model.fit(&Dataset::new(features(&training, &training), late))?;

    let predicted = later.into_iter().step_by(step.get()).collect_vec();
    let probabilities = model.predict_probabilities(&features(&predicted, &training));
    println!("carrier,flight,origin,time_hour,likely_late");
    for (flight, probability) in predicted.iter().zip(probabilities.axis_iter(Axis(0))) {
        // linfa chooses which class its probabilities are for.
        let risk = if model.labels().pos.class { probability[()] } else { 1.0 - probability[()] };
        println!("{},{}", flight.key, u8::from(risk > RISK));
    }
    Ok(())
}
