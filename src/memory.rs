//! Refusing work that cannot fit, before any of it is allocated.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const GIB: f64 = (1_u64 << 30) as f64;

/// Says why not, if `what` needs more `bytes` than the machine or its container has.
pub(crate) fn room_for(bytes: f64, what: impl FnOnce() -> String) -> Result<(), String> {
    if bytes < GIB / 8.0 {
        return Ok(());
    }
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let size = |system: System| system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let total = System::new_with_specifics(wanted).map_or(0, size) as f64;
    if total > 0.0 && bytes > total {
        return Err(format!(
            "{} needs about {:.1} GiB of memory, and there are {:.1}",
            what(),
            bytes / GIB,
            total / GIB
        ));
    }
    Ok(())
}
