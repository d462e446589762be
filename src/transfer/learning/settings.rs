//! The network and its training, as a project file sets them.

use serde::{Deserialize, Serialize};

use super::layer::Shape;
use crate::error::{Error, Result};

/// The most floats that one network may hold, in parameters and in a batch's activations.
const MAX_FLOATS: usize = 1 << 26;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The output channels of each convolution.
    pub channels: Vec<usize>,
    /// The width of the convolutions.
    pub kernel: usize,
    /// The width of the max-pooling after each convolution.
    pub pool: usize,
    /// The sizes of the dense layers before the output.
    pub hidden: Vec<usize>,
    pub epochs: usize,
    pub batch: usize,
    /// Adam's learning rate.
    pub rate: f64,
    /// The weights of FGI and of FSI in FTI.
    pub omega: [f64; 2],
    /// How many times everything is trained.
    pub seeds: usize,
    /// How many local models each seed averages. Their noise enters every transfer to the domain,
    /// where it would pass for an effect of the target.
    pub local_runs: usize,
    /// The first seed; the others count up from it.
    pub seed: u64,
    /// How many leading layers come from the source. By default, all the convolutions.
    pub transfer_layers: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            channels: vec![8, 16],
            kernel: 3,
            pool: 2,
            hidden: vec![32],
            epochs: 6,
            batch: 64,
            rate: 0.002,
            omega: [1.0, 1.0],
            seeds: 3,
            local_runs: 8,
            seed: 0,
            transfer_layers: None,
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        let layers = self.channels.len() + self.hidden.len();
        let counts = [
            ("the number of `channels`", self.channels.len(), 16),
            ("the number of `channels` and `hidden` layers", layers, 32),
            ("`kernel`", self.kernel, 64),
            ("`pool`", self.pool, 64),
            ("`epochs`", self.epochs, 10_000),
            ("`batch`", self.batch, 65_536),
            ("`seeds`", self.seeds, 1_000),
            ("`local_runs`", self.local_runs, 1_000),
            ("`transfer_layers`", self.transferred(), layers),
        ];
        let channels = self.channels.iter().map(|&size| ("each of `channels`", size, 4_096));
        let hidden = self.hidden.iter().map(|&size| ("each of `hidden`", size, 4_096));
        for (name, value, most) in counts.into_iter().chain(channels).chain(hidden) {
            if !(1..=most).contains(&value) {
                return Err(Error::input(format!("{name} must be from 1 to {most}, not {value}")));
            }
        }
        if !(self.rate > 0.0 && self.rate <= 1.0) {
            let rate = self.rate;
            return Err(Error::input(format!("`rate` must be above 0 and at most 1, not {rate}")));
        }
        if self.omega == [0.0; 2] || !self.omega.iter().all(|weight| (0.0..=1.0).contains(weight)) {
            return Err(Error::input("`omega` must be two weights from 0 to 1, not both 0"));
        }
        Ok(())
    }

    pub(super) fn transferred(&self) -> usize {
        self.transfer_layers.unwrap_or(self.channels.len())
    }

    /// Refuses a network that would not fit in memory with rows of this `width`.
    pub(super) fn check_size(&self, width: usize) -> Result<()> {
        let lanes = self.batch.max(Settings::default().batch);
        let floats = |shape: &Shape| {
            shape.parameters() + (shape.inputs + shape.outputs) * shape.padded_length() * lanes
        };
        match self.shapes(width).iter().map(floats).sum() {
            ..=MAX_FLOATS => Ok(()),
            floats => Err(Error::input(format!(
                "with {width} inputs the network holds {floats} numbers; the limit is {MAX_FLOATS}"
            ))
            .help("lower `channels`, `hidden` or `batch`")),
        }
    }

    /// The layers for rows of this `width`, ending in the logit.
    pub(super) fn shapes(&self, width: usize) -> Vec<Shape> {
        let (mut inputs, mut length) = (1, width);
        let mut shapes = Vec::new();
        for &outputs in &self.channels {
            let shape = Shape { inputs, outputs, length, kernel: self.kernel, pool: self.pool };
            (inputs, length) = (outputs, shape.pooled_length());
            shapes.push(shape);
        }
        inputs *= length;
        for &outputs in self.hidden.iter().chain(&[1]) {
            shapes.push(Shape::dense(inputs, outputs));
            inputs = outputs;
        }
        shapes
    }
}
