//! The input flags that commands share.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::ValueHint;
use dovetail_formats::{Inputs, Scenario, Source};

#[derive(clap::Args)]
pub(crate) struct InputArgs {
    /// Tables of workloads, or one .vbp file; `-` is standard input
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    workloads: Vec<PathBuf>,

    /// Server types that can be bought; unlimited unless they have a count
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Input")]
    catalog: Option<PathBuf>,

    /// Servers already owned; one each unless they have a count
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Input")]
    fleet: Option<PathBuf>,

    /// One unlimited server type, such as cpu=64,memory=256Gi
    #[arg(long, value_name = "SIZE", help_heading = "Input")]
    capacity: Option<String>,

    /// Limits on which workloads share a server
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Input")]
    rules: Option<PathBuf>,

    /// A fixed price added to every server in use, such as a licence per node
    #[arg(long, value_name = "PRICE", allow_hyphen_values = true, help_heading = "Input")]
    server_fee: Option<String>,
}

impl InputArgs {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> + Clone {
        let flags = [&self.catalog, &self.fleet, &self.rules].into_iter().flatten();
        self.workloads.iter().chain(flags).map(PathBuf::as_path)
    }

    /// Reads every input. `also` is a file that the command reads itself.
    pub(crate) fn read(&self, also: Option<&Path>) -> anyhow::Result<Scenario> {
        refuse_second_pipe(self.paths().chain(also))?;

        let open = |path: &Option<PathBuf>| path.as_deref().map(Source::open).transpose();
        let workloads = self.workloads.iter().map(|path| Source::open(path));
        let mut inputs = Inputs::new(workloads.collect::<Result<Vec<_>, _>>()?);
        inputs.catalog = open(&self.catalog)?;
        inputs.fleet = open(&self.fleet)?;
        inputs.rules = open(&self.rules)?;
        inputs.capacity = self.capacity.clone();
        inputs.server_fee = self.server_fee.clone();
        Ok(inputs.read()?)
    }
}

pub(crate) fn refuse_second_pipe<'a>(paths: impl Iterator<Item = &'a Path>) -> anyhow::Result<()> {
    let piped = paths.filter(|&path| path == Path::new("-")).count();
    ensure!(piped <= 1, "`-` is given {piped} times, but standard input can be read only once");
    Ok(())
}
