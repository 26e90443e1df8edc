//! What a separator gives back.

/// A block of output. The tracks are interleaved like the input, and add up to `mixture`.
#[derive(Clone, Debug, Default)]
pub struct Stems {
    /// One track for each of [`Separator::names`](super::Separator::names).
    pub tracks: Vec<Vec<f32>>,
    /// The input at the same time.
    pub mixture: Vec<f32>,
    /// One for each hop that starts in this block.
    #[doc(hidden)]
    pub misfits: Vec<Misfit>,
}

/// How loud a frame is, and how badly the models fit it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misfit {
    pub weight: f32,
    pub value: f32,
}

impl Stems {
    /// With room for this many samples of each track, so that a separator need not allocate.
    #[doc(hidden)]
    pub fn with_capacity(tracks: usize, samples: usize) -> Self {
        Self {
            tracks: (0..tracks).map(|_| Vec::with_capacity(samples)).collect(),
            mixture: Vec::with_capacity(samples),
            misfits: Vec::with_capacity(samples),
        }
    }

    #[doc(hidden)]
    pub fn clear(&mut self, tracks: usize) {
        self.tracks.resize_with(tracks, Vec::new);
        self.tracks.iter_mut().for_each(Vec::clear);
        self.mixture.clear();
        self.misfits.clear();
    }

    pub(crate) fn truncate(&mut self, samples: usize) {
        self.tracks.iter_mut().for_each(|track| track.truncate(samples));
        self.mixture.truncate(samples);
    }
}
