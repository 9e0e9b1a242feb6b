//! What it takes to start a program on the block.

use super::Proposal;
use crate::InputError;
use crate::error::Fault;
use crate::nodes::LONGEST_HOST_NAME;

impl Proposal<'_> {
    /// An MPI host file: rank `i` runs on line `i`, both counted from 0.
    ///
    /// # Errors
    /// If a node's name cannot be a host name.
    pub fn host_file(&self) -> Result<String, InputError> {
        Ok(self.hosts()?.join("\n") + "\n")
    }

    /// A shell script that has Slurm run its arguments, each rank on its node.
    ///
    /// # Errors
    /// If a node's name cannot be a host name.
    pub fn slurm_script(&self) -> Result<String, InputError> {
        let hosts: String = self
            .hosts()?
            .into_iter()
            .map(|host| format!(" \\\n    {}", shell_word(host)))
            .collect();
        let partition = match self.common_partitions() {
            Some(names) if !names.is_empty() => {
                format!(" --partition={}", shell_word(&names.join(",")))
            }
            _ => String::new(),
        };
        let (headline, tasks) = (self.headline(), self.block.members().len());
        // The subshell makes it safe to paste into a terminal, too. `srun --exclusive` alone
        // would take the whole nodes but give each rank only one of their CPUs.
        Ok(format!(
            r#"#!/bin/sh
# {headline}. Rank 0 runs on the first node, and so on.
# Usage: sh THIS_FILE [SRUN_OPTIONS] PROGRAM [ARGUMENTS]
# Set SALLOC_ACCOUNT, SALLOC_TIMELIMIT or SALLOC_RESERVATION if the job needs them.
(
  SLURM_HOSTFILE=$(mktemp) || exit
  export SLURM_HOSTFILE
  trap 'rm -f "$SLURM_HOSTFILE"' EXIT
  printf '%s\n' >"$SLURM_HOSTFILE"{hosts}
  [ $# -gt 0 ] || set -- --label hostname
  salloc --nodes={tasks} --nodelist="$SLURM_HOSTFILE" --exclusive{partition} \
    srun --ntasks={tasks} --distribution=arbitrary "$@"
)
"#
        ))
    }

    /// Why Slurm would refuse the [script](Self::slurm_script), if that can be foreseen.
    pub fn slurm_warning(&self) -> Option<&'static str> {
        self.common_partitions()?.is_empty().then_some(
            "no one partition holds all of these nodes, so Slurm will refuse the job; \
             keep to one with --require partitions=NAME",
        )
    }

    /// The partitions that hold every node, unless no node is known to be in any.
    fn common_partitions(&self) -> Option<Vec<&str>> {
        let each: Vec<_> = self
            .block
            .members()
            .iter()
            .map(|member| self.shortlist.partitions(member.node))
            .collect();
        let mut common = each.iter().flatten().next()?.clone();
        common.retain(|name| {
            each.iter().all(|own| own.as_ref().is_some_and(|own| own.contains(name)))
        });
        Some(common)
    }

    fn hosts(&self) -> Result<Vec<&str>, InputError> {
        let hosts = self.block.members().iter().map(|member| match self.name(member) {
            name if is_host_name(name) => Ok(name),
            name => Err(self.shortlist.error(member.node, Fault::NotAHostName(name.into()))),
        });
        hosts.collect()
    }
}

/// Anything else has a meaning to some launcher: `n1:4`, `n1*2`, `n[1-2]`, `-n`, `#n1`.
fn is_host_name(name: &str) -> bool {
    name.len() <= LONGEST_HOST_NAME
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
