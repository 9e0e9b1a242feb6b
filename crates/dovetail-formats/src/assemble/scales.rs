//! Gives each resource one scale that suits every file.

use crate::InputError;
use crate::error::Fault;
use crate::quantity::{Dimension, Kind, Scale, Unit};
use crate::sheets::{Quantities, ServerSheet, UnitUse, WorkloadSheet};

pub(super) fn choose(
    resources: &[String],
    workloads: &[WorkloadSheet<'_>],
    servers: &[ServerSheet<'_>],
    notes: &mut Vec<String>,
) -> Result<Vec<Scale>, InputError> {
    let demands = workloads.iter().map(|each| &each.sheet.quantities);
    let sheets = demands.chain(servers.iter().map(|each| &each.sheet.quantities));
    let choose_one = |(index, resource): (usize, &String)| {
        let columns: Vec<_> = sheets.clone().filter_map(|sheet| sheet[index].as_ref()).collect();
        scale(resource, &columns, notes)
    };
    resources.iter().enumerate().map(choose_one).collect()
}

fn scale(
    resource: &str,
    columns: &[&Quantities],
    notes: &mut Vec<String>,
) -> Result<Scale, InputError> {
    let uses = || columns.iter().flat_map(|column| &column.units);
    let first = uses().next();
    if let Some(first) = first
        && let Some(other) = uses().find(|other| other.unit.dimension != first.unit.dimension)
    {
        return Err(mismatch(resource, first, other));
    }
    let kind = Kind::of(resource);
    // People write GB of memory and mean GiB, which matters only when the two meet.
    if kind == Kind::Memory
        && uses().any(|each| each.unit.is_binary())
        && let Some(decimal) = uses().find(|each| each.unit.is_decimal_size())
    {
        let place = &decimal.place;
        notes.push(format!("{place}: memory is in both kinds of unit, and 1 GB is 0.93 GiB"));
    }
    let places = columns.iter().map(|column| column.places).max().unwrap_or(0);
    let largest = columns.iter().flat_map(|column| &column.values).max().copied();
    let coarsest = Scale::coarsest(kind, first.map_or(Unit::ONE, |first| first.unit));
    Ok(coarsest.refined(places, largest.unwrap_or_default()))
}

fn mismatch(resource: &str, first: &UnitUse, second: &UnitUse) -> InputError {
    let is_bare = |each: &UnitUse| each.unit.dimension == Dimension::Plain;
    let (blamed, with_unit) = if is_bare(first) { (first, second) } else { (second, first) };
    let (value, other) = (blamed.text.clone(), with_unit.text.clone());
    let other_place = with_unit.place.clone();
    blamed.place.error(if is_bare(blamed) {
        let example = if with_unit.unit.dimension == Dimension::Bytes { "GiB" } else { "Gbps" };
        Fault::MissingUnit { value, other, other_place, resource: resource.into(), example }
    } else {
        Fault::MixedUnits { value, other, other_place }
    })
}
