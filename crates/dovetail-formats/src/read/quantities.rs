//! Reads the resource columns of a table.

use dovetail_pack::limits;

use crate::InputError;
use crate::error::Fault;
use crate::quantity::{Decimal, Kind, Numeral, Rounding, Scale, Series, Unit};
use crate::sheets::{Quantities, UnitUse};
use crate::table::{Column, Heading, Table};
use crate::wording::counted;

/// The quantities of each of `resources`, where `table` has a column for it.
pub(super) fn read_all(
    table: &Table,
    resources: &[&Heading],
    rounding: Rounding,
    notes: &mut Vec<String>,
) -> Result<Vec<Option<Quantities>>, InputError> {
    let read_one = |resource: &&Heading| {
        let column = table.column_where(&resource.name, |heading| heading.key == resource.key)?;
        if column.is_none() && resource.kind() != Kind::Gpu {
            notes.push(format!(
                "{} has no `{}` column, so it counts as 0",
                table.name, resource.name
            ));
        }
        column.map(|column| read(table, column, rounding, notes)).transpose()
    };
    resources.iter().map(read_one).collect()
}

fn read(
    table: &Table,
    column: Column<'_>,
    rounding: Rounding,
    notes: &mut Vec<String>,
) -> Result<Quantities, InputError> {
    let kind = column.heading().kind();
    let heading_unit = column.heading().unit.unwrap_or(Unit::ONE);
    let mut reader = Reader { column, kind, recent: None };
    let mut series = Series::new(kind, rounding, table.rows().len());
    let mut units: Vec<UnitUse> = Vec::new();
    let mut blanks = 0;
    for row in table.rows() {
        let text = column.text(row);
        // Everything needs CPU and memory, so a blank there is an oversight.
        let (number, unit) = if text.is_empty() && !matches!(kind, Kind::Cpu | Kind::Memory) {
            blanks += 1;
            (Decimal::ZERO, Unit::ONE)
        } else if let Some(number) = Decimal::of_digits(text) {
            (number, heading_unit)
        } else {
            let (number, unit) = reader.read(text).map_err(|fault| column.error(row, fault))?;
            (number, unit.unwrap_or(heading_unit))
        };
        series.push(number, unit).ok_or_else(|| column.error(row, too_large(text, kind, unit)))?;
        if !number.is_zero() && units.iter().all(|used| used.unit != unit) {
            units.push(UnitUse { unit, text: text.into(), place: column.place().line(row.line) });
        }
    }
    if blanks > 0 && kind != Kind::Gpu {
        notes.push(format!("{}: {} counted as 0", column.place(), counted(blanks, "empty cell")));
    }
    Ok(Quantities { series, units })
}

fn too_large(text: &str, kind: Kind, unit: Unit) -> Fault {
    let scale = Scale::new(kind, unit, kind.fixed_places().unwrap_or(0));
    Fault::TooLarge { value: text.into(), limit: scale.show(limits::AMOUNT) }
}

struct Reader<'a> {
    column: Column<'a>,
    kind: Kind,
    /// The last unit written in a cell, which the next cell is likely to repeat.
    recent: Option<(&'a str, Unit)>,
}

impl<'a> Reader<'a> {
    /// A cell's number, and its own unit if it has one.
    fn read(&mut self, text: &'a str) -> Result<(Decimal, Option<Unit>), Fault> {
        let numeral = Numeral::split(text)?;
        let (number, suffix) = (self.column.value(&numeral)?, numeral.suffix);
        if suffix.is_empty() {
            return Ok((number, None));
        }
        if self.recent.is_none_or(|(recent, _)| recent != suffix) {
            let known = self.kind.known_units();
            let unknown = || Fault::UnknownUnit { value: text.into(), unit: suffix.into(), known };
            self.recent = Some((suffix, self.kind.unit(suffix).ok_or_else(unknown)?));
        }
        Ok((number, self.recent.map(|(_, unit)| unit)))
    }
}
