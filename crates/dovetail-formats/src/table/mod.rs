//! One reader for tables as people save them.
//!
//! A [`Grid`] is rows of text from any source. A [`Table`] is a grid whose header has been found
//! and whose titles, units and totals have been taken out. A [`Column`] reads its cells.

mod column;
mod delimited;
mod grid;
mod heading;
mod layout;

use std::sync::OnceLock;

pub(crate) use column::Column;
pub(crate) use grid::{Grid, Row};
pub(crate) use heading::Heading;

use crate::InputError;
use crate::error::{Fault, Place};
use crate::quantity::{Kind, Numeral};
use crate::source::Text;
use crate::wording::list;

/// What one kind of table looks like.
pub(crate) struct Schema {
    /// A header to show when none is found.
    pub(crate) example: &'static str,
    /// What the column that names each row may be called, best first.
    pub(crate) names: &'static [&'static str],
    /// Whether a heading has a meaning in this kind of table.
    pub(crate) knows: fn(&Heading) -> bool,
    /// What the rows are, in the plural.
    pub(crate) rows: &'static str,
    pub(crate) most_rows: usize,
}

/// Named columns over rows of data.
pub(crate) struct Table {
    pub(crate) name: String,
    header_line: usize,
    headings: Vec<Heading>,
    name_column: usize,
    grid: Grid,
    schema: &'static Schema,
    /// Whether the columns are those of the file, so that their numbers help to find a cell.
    has_column_numbers: bool,
    /// The decimal mark to assume when the table's numbers show none.
    usual_mark: Option<char>,
    /// For each column, the decimal marks that bear on it; found when first needed.
    marks: Vec<OnceLock<Vec<char>>>,
}

impl Table {
    /// Reads text that is separated by commas, semicolons or tabs.
    pub(crate) fn parse(
        text: Text,
        schema: &'static Schema,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let file = Place::file(&text.name);
        // The right separator is the one that reveals the best header. The last of equals wins.
        let separator = [b'\t', b';', b','].into_iter().max_by_key(|&separator| {
            let (mut top, rows) = (Grid::new(), layout::HEADER_SEARCH_ROWS);
            // A wrong separator may trip over quotes; the right one's errors come again below.
            delimited::split(&text.content, separator, rows, &file, &mut top).ok();
            layout::find_header(&top, schema).map(|header| header.likeness)
        });
        let separator = separator.unwrap_or(b',');
        let mut grid = Grid::new();
        if let Err(error) = delimited::split(&text.content, separator, usize::MAX, &file, &mut grid)
        {
            // In a file that is no table at all, a stray quote is not the cause.
            let is_table = grid.len() == 0 || layout::find_header(&grid, schema).is_some();
            return Err(if is_table { error } else { file.error(Fault::NoHeader(schema.example)) });
        }
        let usual_mark = (separator == b',').then_some('.');
        Ok(Self { usual_mark, ..Self::find(&text.name, grid, schema, notes)? })
    }

    /// Finds the table in a grid that may also hold titles, units and totals.
    fn find(
        name: &str,
        mut grid: Grid,
        schema: &'static Schema,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let found = layout::find_header(&grid, schema)
            .and_then(|header| Some((header.index, grid.rows().nth(header.index)?)));
        let Some((above, header)) = found else {
            return Err(Place::file(name).error(Fault::NoHeader(schema.example)));
        };
        let mut headings: Vec<_> = header.cells().map(Heading::new).collect();
        let header_line = header.line;
        if above > 0 {
            notes.push(format!("{name}: the text above line {header_line} is taken as a title"));
        }
        let under = grid.rows().nth(above + 1);
        let has_units = under.is_some_and(|row| layout::absorb_units(&mut headings, row));
        // Files that were joined end to end repeat their header.
        let is_header = |row: Row<'_>| {
            row.cell(0) == headings[0].text
                && row.cells().eq(headings.iter().map(|each| &each.text))
        };
        let last_skipped = above + usize::from(has_units);
        grid.retain(|index, row| {
            index > last_skipped && !layout::is_remark(row) && !is_header(row)
        });

        let mut table = Self::new(name, header_line, headings, grid, schema)?;
        let names = table.names().place();
        for line in layout::remove_totals(&mut table.grid, table.name_column, &names)? {
            notes.push(format!("{name}: line {line} holds totals, and is left out"));
        }
        table.check_rows()?;
        Ok(table)
    }

    /// A table whose grid holds nothing but data, with decimal points.
    pub(crate) fn new(
        name: &str,
        header_line: usize,
        headings: Vec<Heading>,
        grid: Grid,
        schema: &'static Schema,
    ) -> Result<Self, InputError> {
        let mut table = Self {
            name: name.into(),
            header_line,
            marks: vec![OnceLock::new(); headings.len()],
            headings,
            name_column: 0,
            grid,
            schema,
            has_column_numbers: true,
            usual_mark: Some('.'),
        };
        let named = |name| table.column(&[name]).transpose();
        let names = schema.names.iter().copied().find_map(named).transpose()?;
        table.name_column = names.ok_or_else(|| table.missing(schema.names))?.index;
        Ok(table)
    }

    /// For a table that was made from a file which has no columns.
    pub(crate) fn without_column_numbers(self) -> Self {
        Self { has_column_numbers: false, ..self }
    }

    fn check_rows(&self) -> Result<(), InputError> {
        let (what, limit) = (self.schema.rows, self.schema.most_rows);
        if let Some(row) = self.rows().nth(limit) {
            return Err(self.place().line(row.line).error(Fault::TooMany { what, limit }));
        }
        // The usual cause is a separator inside a cell, which has shifted the cells after it.
        if let Some(row) = self.rows().find(|row| row.width() > self.headings.len()) {
            let fault = Fault::CellWithoutColumn(row.cell(row.width() - 1).into());
            return Err(self.place().line(row.line).column(row.width()).error(fault));
        }
        Ok(())
    }

    pub(crate) fn place(&self) -> Place {
        Place::file(&self.name)
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.grid.rows()
    }

    pub(crate) fn row(&self, index: usize) -> Row<'_> {
        self.grid.row(index)
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        (0..self.headings.len()).map(|index| Column { table: self, index })
    }

    /// The column that names each row.
    pub(crate) fn names(&self) -> Column<'_> {
        Column { table: self, index: self.name_column }
    }

    /// The column that goes by one of `names`. Two of them are an error.
    pub(crate) fn column(&self, names: &[&str]) -> Result<Option<Column<'_>>, InputError> {
        self.column_where(names[0], |heading| heading.is_any(names))
    }

    /// The column whose heading `matches`. Two of them, both giving `meaning`, are an error.
    pub(crate) fn column_where(
        &self,
        meaning: &str,
        matches: impl Fn(&Heading) -> bool,
    ) -> Result<Option<Column<'_>>, InputError> {
        let mut found = self.columns().filter(|column| matches(column.heading()));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let (other, meaning) = (first.heading().text.clone(), meaning.into());
                Err(second.place().error(Fault::DuplicateColumn { other, meaning }))
            }
            (first, _) => Ok(first),
        }
    }

    pub(crate) fn required(&self, names: &[&'static str]) -> Result<Column<'_>, InputError> {
        self.column(names)?.ok_or_else(|| self.missing(names))
    }

    fn missing(&self, names: &[&'static str]) -> InputError {
        let found = list(&self.headings.iter().map(|each| &each.text).collect::<Vec<_>>());
        self.header().error(Fault::MissingColumn { wanted: names[0], found })
    }

    /// Where the column names are.
    pub(crate) fn header(&self) -> Place {
        self.place().line(self.header_line)
    }
}

/// Whether `cell` is a number, bare or with a unit that some resource has.
fn is_quantity(cell: &str) -> bool {
    Numeral::split(cell).is_ok_and(|numeral| {
        let has_unit = |kind: Kind| kind.unit(numeral.suffix).is_some();
        numeral.value(Some).is_ok()
            && (numeral.suffix.is_empty() || has_unit(Kind::Other) || has_unit(Kind::Cpu))
    })
}
