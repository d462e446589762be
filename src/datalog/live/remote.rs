//! Starting one dataflow in several processes.

use super::circuit::Circuit;
use super::dataflow::Context;
use super::guard::Guard;
use super::wire::{Dictionary, Spelled};
use super::workers;
use crate::cluster::{Alarm, Allocators, Cluster, Mesh};
use crate::datalog::Terms;
use crate::error::Result;

/// The command's side. Timely needs as many `threads` in each worker.
pub fn share(
    cluster: &Cluster,
    circuit: &Circuit,
    terms: &Terms,
    threads: usize,
    alarm: &Alarm,
) -> Result<(Allocators, Dictionary)> {
    let (mesh, (dictionary, values)) = (cluster.mesh()?, Dictionary::shared(terms));
    mesh.links().try_for_each(|link| link.send(&(threads, circuit, &values)))?;
    Ok((mesh.allocators(threads, alarm)?, dictionary))
}

/// A worker's side. It returns when the dataflow has ended, with the number of facts that it held then.
pub fn take_part(mesh: Mesh) -> Result<usize> {
    let command = mesh.links().next().expect("the command opened the job");
    let (threads, circuit, values): (usize, Circuit, Vec<Spelled>) = command.receive()?;
    let context = Context::new(circuit, Dictionary::copy(&values), Guard::default());
    drop(values);
    let alarm = Alarm::default();
    drop(workers::start(mesh.allocators(threads, &alarm)?, &context, &alarm, None)?);
    alarm.check().map(|()| context.facts_held())
}
