//! Reads each input into a sheet.

mod capacity;
mod quantities;
pub(crate) mod requirement;
mod resources;
mod rules;
mod servers;
mod vbp;
mod workloads;

use dovetail_pack::Money;

use crate::assemble::assemble;
use crate::error::{Fault, Place};
use crate::sheets::Supply;
use crate::source::Text;
use crate::table::Table;
use crate::{InputError, Scenario, Source};

/// The inputs that describe one packing problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inputs {
    /// Tables of workloads, or one `.vbp` file.
    pub workloads: Vec<Source>,
    /// A table of server types that can be bought.
    pub catalog: Option<Source>,
    /// A table of servers that are already owned.
    pub fleet: Option<Source>,
    /// One unlimited type, such as `cpu=64,memory=256Gi`.
    pub capacity: Option<String>,
    /// A table of rules between workloads.
    pub rules: Option<Source>,
    /// A price that is added to that of every server, such as `0.05`.
    pub server_fee: Option<String>,
}

impl Inputs {
    /// These workloads, and as yet no servers or rules.
    pub fn new(workloads: impl IntoIterator<Item = Source>) -> Self {
        let workloads = workloads.into_iter().collect();
        Self {
            workloads,
            catalog: None,
            fleet: None,
            capacity: None,
            rules: None,
            server_fee: None,
        }
    }

    /// Reads them all and joins them into a problem.
    ///
    /// # Errors
    /// The first thing that is wrong or ambiguous.
    pub fn read(self) -> Result<Scenario, InputError> {
        let mut notes = Vec::new();
        let texts = self.workloads.into_iter().map(|source| source.decode(&mut notes));
        let texts = texts.collect::<Result<Vec<Text>, _>>()?;

        let mut server_tables = Vec::new();
        for (source, supply) in [(self.fleet, Supply::Fleet), (self.catalog, Supply::Catalog)] {
            if let Some(source) = source {
                let text = source.decode(&mut notes)?;
                server_tables.push((Table::parse(text, &servers::SCHEMA, &mut notes)?, supply));
            }
        }
        if let Some(text) = &self.capacity {
            server_tables.push((capacity::table(text)?, Supply::Capacity));
        }

        let mut workload_tables = Vec::new();
        let is_alone = texts.len() == 1 && server_tables.is_empty();
        for text in texts {
            if !vbp::is_vbp(&text) {
                workload_tables.push(Table::parse(text, &workloads::SCHEMA, &mut notes)?);
            } else if is_alone {
                let (items, bin) = vbp::tables(&text)?;
                workload_tables.push(items);
                server_tables.push((bin, Supply::Capacity));
            } else {
                return Err(Place::file(&text.name).error(Fault::VbpNotAlone));
            }
        }

        let rules = self.rules.map(|source| {
            let text = source.decode(&mut notes)?;
            Table::parse(text, &rules::SCHEMA, &mut notes)
        });
        let fee = self.server_fee.as_deref().map(servers::fee).transpose()?;
        join(&workload_tables, &server_tables, rules.transpose()?.as_ref(), fee, notes)
    }
}

fn join(
    workload_tables: &[Table],
    server_tables: &[(Table, Supply)],
    rule_table: Option<&Table>,
    fee: Option<Money>,
    mut notes: Vec<String>,
) -> Result<Scenario, InputError> {
    let servers: Vec<&Table> = server_tables.iter().map(|(table, _)| table).collect();
    let Some(first) = workload_tables.first() else {
        return Err(Place::file("workloads").error(Fault::NoWorkloads));
    };
    if servers.is_empty() {
        return Err(first.place().error(Fault::NoServers));
    }
    let mut tables = workload_tables.iter().chain(servers.iter().copied());
    if let Some(empty) = tables.find(|table| table.rows().len() == 0) {
        return Err(empty.place().error(Fault::NoRows));
    }

    let resources = resources::shared(workload_tables, &servers)?;
    let mut workloads = workload_tables
        .iter()
        .map(|table| workloads::read(table, &resources, &mut notes))
        .collect::<Result<Vec<_>, _>>()?;
    let mut servers = server_tables
        .iter()
        .map(|(table, supply)| servers::read(table, *supply, &resources, &mut notes))
        .collect::<Result<Vec<_>, _>>()?;
    let rules = rule_table.map(|table| rules::read(table, &mut notes)).transpose()?;
    let resources: Vec<String> = resources.iter().map(|heading| heading.name.clone()).collect();
    assemble(
        resources,
        &mut workloads,
        &mut servers,
        rules.as_ref(),
        fee.unwrap_or_default(),
        notes,
    )
}

/// Names the columns of `table` that hold something and are not `used`.
fn note_unused(table: &Table, used: &[usize], notes: &mut Vec<String>) {
    let unused = table.columns().filter(|each| !used.contains(&each.index) && !each.is_blank());
    let names: Vec<String> = unused
        .map(|column| match column.heading().text.as_str() {
            "" => format!("column {}", column.index + 1),
            text => text.into(),
        })
        .collect();
    if !names.is_empty() {
        let columns = if names.len() == 1 { "this column is" } else { "these columns are" };
        let names = crate::wording::list(&names);
        notes.push(format!("{}: {columns} not enforced: {names}", table.name));
    }
}
