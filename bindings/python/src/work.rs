//! Running the library's work on other threads, while the caller's waits without the GIL and heeds Ctrl-C.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use separate::workflow::{Notice, Notify};
use separate::{Progress, Step};

use crate::errors::exception;

/// How often the caller's thread looks for signals and news.
const PAUSE: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// 0 leaves the number to rayon.
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Each Python thread has a pool of its own, so that no call waits behind another's work. rayon's global pool is
    /// never used, since it could not be replaced after a fork.
    static POOL: Cell<Option<Pool>> = const { Cell::new(None) };
}

#[pyfunction]
pub fn set_threads(count: usize) {
    THREADS.store(count, Ordering::Relaxed);
}

struct Pool {
    threads: Option<ThreadPool>,
    /// The process that the threads are in, and the number that was asked for.
    made_for: (u32, usize),
}

impl Pool {
    /// This thread's pool, or a new one if that is of no use or is busy with the call that called back.
    fn take() -> PyResult<Self> {
        let made_for = (std::process::id(), THREADS.load(Ordering::Relaxed));
        if let Some(pool) = POOL.take().filter(|pool| pool.made_for == made_for) {
            return Ok(pool);
        }
        let threads = ThreadPoolBuilder::new().num_threads(made_for.1).stack_size(STACK_BYTES).build();
        let threads = threads.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        Ok(Self { threads: Some(threads), made_for })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A fork leaves the threads behind, and any lock that one of them held stays locked.
        if self.made_for.0 != std::process::id() {
            std::mem::forget(self.threads.take());
        }
    }
}

enum Event {
    Step { stage: String, done: u64, total: u64 },
    Notice(Notice),
}

/// What passes between the work and the caller's thread.
#[derive(Default)]
struct Mailbox {
    events: Mutex<Vec<Event>>,
    cancelled: AtomicBool,
}

impl Mailbox {
    fn events(&self) -> MutexGuard<'_, Vec<Event>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of the steps of one stage that wait in a row, only the latest is kept.
    fn step(&self, step: Step<'_>) -> ControlFlow<()> {
        let mut events = self.events();
        match events.last_mut() {
            Some(Event::Step { stage, done, total }) if stage == step.stage => {
                (*done, *total) = (step.done, step.total)
            }
            _ => events.push(Event::Step { stage: step.stage.to_owned(), done: step.done, total: step.total }),
        }
        if self.cancelled.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn deliver(&self, listener: &Bound<'_, PyAny>) -> PyResult<()> {
        listener.py().check_signals()?;
        let events = std::mem::take(&mut *self.events());
        if listener.is_none() {
            return Ok(());
        }
        for event in events {
            match event {
                Event::Step { stage, done, total } => listener.call_method1("step", (stage, done, total))?,
                Event::Notice(notice) => listener.call_method1("notice", (notice.to_string(), notice.is_warning()))?,
            };
        }
        Ok(())
    }

    /// An exception from a signal or the listener cancels the work, and is raised once that has cleaned up.
    fn wait<T: Send>(&self, listener: &Bound<'_, PyAny>, mut result: Receiver<T>) -> PyResult<T> {
        let py = listener.py();
        loop {
            let waiting = &mut result;
            let received = py.detach(move || waiting.recv_timeout(PAUSE));
            if let Err(error) = self.deliver(listener) {
                self.cancelled.store(true, Ordering::Relaxed);
                py.detach(move || drop(result.recv()));
                return Err(error);
            }
            match received {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("the work was lost")),
            }
        }
    }
}

/// Does `work`. The `listener` is `None`, or has the methods `step` and `notice`, which are called on this thread.
pub fn run<T: Send>(
    listener: &Bound<'_, PyAny>,
    work: impl FnOnce(Progress<'_>, Notify<'_>) -> separate::Result<T> + Send,
) -> PyResult<T> {
    run_own_loop(listener, |progress, notify, _| work(progress, notify))
}

/// The same for work with a long loop of its own, which must end when the flag says that it is cancelled.
pub fn run_own_loop<T: Send>(
    listener: &Bound<'_, PyAny>,
    work: impl FnOnce(Progress<'_>, Notify<'_>, &AtomicBool) -> separate::Result<T> + Send,
) -> PyResult<T> {
    let (pool, mailbox) = (Pool::take()?, &Mailbox::default());
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.threads.as_ref().expect("threads until it is dropped").in_place_scope(|scope| {
        scope.spawn(move |_| {
            let step = |step: Step<'_>| mailbox.step(step);
            let mut notify = |notice| mailbox.events().push(Event::Notice(notice));
            let work = AssertUnwindSafe(|| work(Progress::new(&step), &mut notify, &mailbox.cancelled));
            let _ = sender.send(catch_unwind(work));
        });
        mailbox.wait(listener, receiver)
    });
    POOL.set(Some(pool));
    match outcome? {
        Ok(result) => result.map_err(exception),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(PyRuntimeError::new_err(format!("internal fault: {}", cause.unwrap_or("a panic"))))
        }
    }
}

/// Does `work` that has nothing to report.
pub fn run_quietly<T: Send>(py: Python<'_>, work: impl FnOnce() -> separate::Result<T> + Send) -> PyResult<T> {
    run(py.None().bind(py), |_, _| work())
}
