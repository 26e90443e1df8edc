//! Refusing work that cannot fit, before any of it is allocated.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::{Error, ErrorKind, Result};

const GIB: f64 = (1_u64 << 30) as f64;
/// Less than this is not worth the few files that asking takes.
const SMALL: f64 = GIB / 16.0;

/// Fails if `what` needs more `bytes` than this process may have.
pub fn room_for(bytes: f64, what: impl FnOnce() -> String) -> Result<()> {
    if bytes < SMALL {
        return Ok(());
    }
    match allowance() {
        Some(allowed) if bytes > allowed as f64 => {
            let (needed, allowed) = (bytes / GIB, allowed as f64 / GIB);
            let cause = format!("{} needs about {needed:.1} GiB of memory, and there are {allowed:.1}", what());
            Err(Error::new(ErrorKind::OutOfMemory, cause))
        }
        _ => Ok(()),
    }
}

/// The least of the machine's memory, the limits of the process's own control group and those above it, and what is
/// left of its address space. `None` if the system does not say.
fn allowance() -> Option<u64> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let mut system = System::new_with_specifics(wanted).ok()?;
    let mut limits = vec![system.total_memory()];
    if let Ok(id) = sysinfo::get_current_pid() {
        let only_memory = ProcessRefreshKind::nothing().with_memory();
        let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, only_memory);
        if let Some(process) = system.process(id) {
            limits.extend(process.cgroup_limits().map(|group| group.total_memory));
            limits.extend(address_space().map(|limit| limit.saturating_sub(process.virtual_memory()).max(1)));
        }
    }
    limits.into_iter().filter(|limit| *limit > 0).min()
}

/// What `ulimit -v` sets.
#[cfg(target_os = "linux")]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
