//! Reads the resource columns of a table.

use dovetail_pack::limits;

use crate::InputError;
use crate::error::Fault;
use crate::quantity::{Exact, Kind, Numeral, Rounding, Scale, Unit};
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
    let mut reader = Reader::new(column, rounding);
    let mut values = Vec::with_capacity(table.rows().len());
    let mut units: Vec<UnitUse> = Vec::new();
    let mut blanks = 0;
    for row in table.rows() {
        let text = column.text(row);
        // Everything needs CPU and memory, so a blank there is an oversight.
        if text.is_empty() && !matches!(kind, Kind::Cpu | Kind::Memory) {
            blanks += 1;
            values.push(Exact::ZERO);
            continue;
        }
        let (value, unit) = reader.read(text).map_err(|fault| column.error(row, fault))?;
        if value != Exact::ZERO && units.iter().all(|used| used.unit != unit) {
            units.push(UnitUse { unit, text: text.into(), place: column.place().line(row.line) });
        }
        values.push(value);
    }
    if blanks > 0 && kind != Kind::Gpu {
        notes.push(format!("{}: {} counted as 0", column.place(), counted(blanks, "empty cell")));
    }
    Ok(Quantities { values, places: reader.places, units })
}

struct Reader<'a> {
    column: Column<'a>,
    kind: Kind,
    rounding: Rounding,
    limit: Exact,
    /// The last unit written in a cell, which the next cell is likely to repeat.
    recent: Option<(&'a str, Unit)>,
    places: u32,
}

impl<'a> Reader<'a> {
    fn new(column: Column<'a>, rounding: Rounding) -> Self {
        let kind = column.heading().kind();
        let limit = Scale::coarsest(kind, Unit::ONE).limit();
        Self { column, kind, rounding, limit, recent: None, places: 0 }
    }

    fn read(&mut self, text: &'a str) -> Result<(Exact, Unit), Fault> {
        let numeral = Numeral::split(text)?;
        let number = self.column.value(&numeral)?;
        let unit = self.unit(numeral.suffix).ok_or_else(|| Fault::UnknownUnit {
            value: text.into(),
            unit: numeral.suffix.into(),
            known: self.kind.known_units(),
        })?;
        let value = Exact::new(number, unit, self.rounding).filter(|&value| value <= self.limit);
        let value = value.ok_or_else(|| {
            let limit = Scale::coarsest(self.kind, unit).show(limits::AMOUNT);
            Fault::TooLarge { value: text.into(), limit }
        })?;
        self.places = self.places.max(number.places(unit.power));
        Ok((value, unit))
    }

    /// A cell's own unit comes before its heading's.
    fn unit(&mut self, suffix: &'a str) -> Option<Unit> {
        if suffix.is_empty() {
            return Some(self.column.heading().unit.unwrap_or(Unit::ONE));
        }
        if self.recent.is_none_or(|(text, _)| text != suffix) {
            self.recent = Some((suffix, self.kind.unit(suffix)?));
        }
        self.recent.map(|(_, unit)| unit)
    }
}
