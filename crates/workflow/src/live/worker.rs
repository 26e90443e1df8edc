//! Threads whose failure reaches the caller as an error.

use std::thread::JoinHandle;

use separate_base::{Error, ErrorKind, Result};

pub(super) fn spawn(work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<JoinHandle<Result<()>>> {
    std::thread::Builder::new().spawn(work).map_err(|error| Error::invalid(format!("cannot start a thread: {error}")))
}

/// Waits for the thread. If it panicked, that is a fault in this library.
pub(super) fn join(thread: JoinHandle<Result<()>>) -> Result<()> {
    thread.join().unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(ErrorKind::Internal, message.unwrap_or("a thread panicked")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_fault_and_no_interruption() {
        for (thread, words) in
            [(spawn(|| panic!("plain")), "plain"), (spawn(|| panic!("stem {}", "ab".len())), "stem 2")]
        {
            let error = join(thread.unwrap()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Internal);
            assert!(error.to_string().ends_with(words), "{error}");
        }
    }
}
