//! Ctrl-C and its kin cancel the work in hand, so that it can clean up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A second signal ends the program at once. After a second Ctrl-C, `clean_up` runs first.
pub fn catch(clean_up: fn()) {
    // If no handler can be set, the signal still ends the program.
    let _ = ctrlc::set_handler(move || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            clean_up();
            std::process::exit(130);
        }
    });
    #[cfg(unix)]
    catch_termination();
}

#[cfg(unix)]
fn catch_termination() {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGTERM};
    use signal_hook::flag;

    let _ = flag::register_conditional_shutdown(SIGTERM, 143, INTERRUPTED.clone());
    let _ = flag::register(SIGTERM, INTERRUPTED.clone());
    // nohup takes both outputs off the terminal. A handler would undo its order to ignore a hang-up.
    if std::io::stdout().is_terminal() || std::io::stderr().is_terminal() {
        let _ = flag::register(SIGHUP, INTERRUPTED.clone());
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
