//! What a worker shares with the thread that controls it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::live::Mix;

/// What a [`Session`](super::Session) is doing.
#[derive(Clone, Debug)]
pub struct Status {
    /// The controls as they stand.
    pub mix: Mix,
    /// Whether it is paused. A microphone is then still recorded, but not heard.
    pub paused: bool,
    /// Each stem's level before its gain, in decibels below full scale.
    pub levels_db: Vec<f32>,
    /// The time that is being heard, in seconds.
    pub position: f64,
    /// The length of the file, if there is one and it is known.
    pub length: Option<f64>,
    /// For a microphone, seconds from it to the loudspeaker: the algorithm, the queue and the devices' buffers.
    pub delay: Option<f64>,
    /// Times that sound was lost or came too late.
    pub dropouts: u64,
}

pub(super) struct Shared {
    pub status: Status,
    pub seek: Option<f64>,
    pub stop: bool,
}

#[derive(Clone)]
pub(super) struct Controls(Arc<Mutex<Shared>>);

impl Controls {
    pub(super) fn new(mix: Mix, stems: usize) -> Self {
        let levels_db = vec![f32::NEG_INFINITY; stems];
        let status = Status { mix, paused: false, levels_db, position: 0.0, length: None, delay: None, dropouts: 0 };
        Self(Arc::new(Mutex::new(Shared { status, seek: None, stop: false })))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
