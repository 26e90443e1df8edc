//! From components back to sound.

use std::path::PathBuf;

use ndarray::Array2;
use separate_audio::{Analyser, Bands, Container, Framing, OverlapAdd, Reader, Synthesiser, Writer};
use separate_base::results::{Earlier, Maker, Results};
use separate_base::{Draft, Existing, Progress, Result, ensure, file_name};

use crate::frames::Frames;
use crate::{Decomposition, Group, Settings, group, page};

/// Which audio files to write.
#[derive(Clone, Debug, Default)]
pub struct Tracks {
    /// Where the files go.
    pub folder: PathBuf,
    /// The kind of file.
    pub container: Container,
    /// What to do about files that are there already.
    pub existing: Existing,
    /// A track for each of these, and `rest` for the components in none. Empty means a track for each component.
    pub groups: Vec<Group>,
    /// Also writes a page on which to see and hear them.
    pub report: bool,
}

/// What [`Tracks::write`] made.
#[derive(Clone, Debug)]
pub struct Written {
    /// The components in each track.
    pub groups: Vec<Group>,
    /// The file of each.
    pub files: Vec<PathBuf>,
    /// Samples at which a track would have clipped, so that its excess went to the others.
    pub clipped: u64,
    /// Those of them at which no track had room for the excess.
    pub lost: u64,
    /// The page, if one was wanted.
    pub report: Option<PathBuf>,
    /// What became of the other files that earlier runs wrote in the folder.
    pub earlier: Earlier,
}

impl Tracks {
    /// A WAV file for each component, in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    /// Fails if [`Self::write`] would, for what can be known before any work.
    pub fn check(&self, input: &Reader, settings: &Settings) -> Result<()> {
        settings.check()?;
        self.container.check(input.path(), input.format(), settings.declared_frames(input))?;
        let mut paths: Vec<_> =
            group::complete(&self.groups, settings.rank)?.iter().map(|group| self.path(group)).collect();
        paths.extend(self.report_path().into_iter().chain(self.mixture_path()));
        self.results(input).check(&paths)
    }

    /// Writes tracks that add up to `input`, which is the recording that was decomposed, in its own format.
    pub fn write(&self, found: &Decomposition, input: &mut Reader, progress: Progress<'_>) -> Result<Written> {
        let Decomposition { spectra, activations, settings, format, .. } = found;
        self.check(input, settings)?;
        let mut results = self.results(input);
        let (bands, framing) =
            (Bands::new(settings.window_ms, format.rate), Framing::new(settings.window_ms, format.rate));
        let whole = spectra.dim() == (bands.len(), settings.rank) && activations.nrows() == settings.rank;
        ensure!(whole && input.format() == *format, "these are not the components of {}", input.path().display());
        let groups = group::complete(&self.groups, settings.rank)?;
        let paths: Vec<_> = groups.iter().map(|group| Some(self.path(group))).collect();
        let metadata = input.metadata().starting_at(format.frame_at(settings.start));
        let mut writer = Writer::new(&paths, self.container, *format, metadata, Existing::Replace)?;
        let mut copy = Writer::new(&[self.mixture_path()], self.container, *format, metadata, Existing::Replace)?;

        let mut frames = Frames::new(input, settings, framing)?;
        let (mut analyser, mut synthesiser) = (Analyser::new(framing), Synthesiser::new(framing));
        let mut masks = vec![vec![0.0; bands.bins().max(framing.bins())]; groups.len()];
        let mut sums = vec![OverlapAdd::new(framing, format.channels, 1); groups.len()];
        let (mut window, mut mixture, mut tracks) = (vec![0.0; framing.window()], vec![], vec![vec![]; groups.len()]);
        let mut masked = Vec::new();
        for frame in 0..activations.ncols() {
            progress.report("writing", frame as u64, activations.ncols() as u64)?;
            frames.advance()?;
            for (mask, shares) in masks.iter_mut().zip(shares(found, &groups, frame).outer_iter()) {
                bands.spread(&shares.to_vec(), shares[bands.len() - 1], mask);
            }
            for (channel, samples) in frames.window.frame(0).enumerate() {
                let spectrum = analyser.analyse(samples);
                for (sum, mask) in sums.iter_mut().zip(&masks) {
                    masked.clear();
                    masked.extend(spectrum.iter().zip(mask).map(|(bin, mask)| bin * mask));
                    synthesiser.synthesise(&masked, &mut window);
                    sum.add(0, channel, &window);
                }
            }
            for (sum, track) in sums.iter_mut().zip(&mut tracks) {
                track.clear();
                sum.interleave(frames.finished(), track);
                sum.advance(1);
            }
            mixture.clear();
            frames.window.interleave(frames.finished(), &mut mixture);
            writer.write(&tracks, &mixture)?;
            copy.write(std::slice::from_ref(&mixture), &mixture)?;
        }
        let (clipped, lost, files) = (writer.clipped(), writer.lost(), paths.into_iter().flatten().collect());
        let mut written =
            Written { groups, files, report: self.report_path(), clipped, lost, earlier: Earlier::default() };
        let mut drafts = writer.into_drafts()?;
        drafts.extend(copy.into_drafts()?);
        if let Some((path, mixture)) = written.report.as_ref().zip(self.mixture_path()) {
            drafts.push(Draft::with(
                path,
                page::render(path, &mixture, found, &written).as_bytes(),
                Existing::Replace,
            )?);
        }
        results.commit(drafts)?;
        written.earlier = results.tidy()?;
        Ok(written)
    }

    /// Groups have a page and a maker of their own, so that they can join the components in one folder.
    fn report_path(&self) -> Option<PathBuf> {
        self.report.then(|| self.folder.join(if self.groups.is_empty() { "report.html" } else { "groups.html" }))
    }

    /// The copy of the recording that the page plays.
    fn mixture_path(&self) -> Option<PathBuf> {
        let name = if self.groups.is_empty() { "components" } else { "groups" };
        self.report.then(|| self.folder.join("report").join(file_name(name, self.container.extension())))
    }

    fn results(&self, input: &Reader) -> Results {
        let maker = if self.groups.is_empty() { Maker::Components } else { Maker::Groups };
        Results::new(&self.folder, maker, self.existing, [input.path()].iter().collect())
    }

    fn path(&self, group: &Group) -> PathBuf {
        self.folder.join(file_name(&group.name, self.container.extension()))
    }
}

/// Each group's share of each band in one frame. Shares of the amplitude, not of the power, so that a group is the
/// sum of the components that the user heard.
fn shares(found: &Decomposition, groups: &[Group], frame: usize) -> Array2<f32> {
    let mut parts = Array2::from_elem((groups.len(), found.spectra.nrows()), 1e-200);
    for (mut part, group) in parts.outer_iter_mut().zip(groups) {
        group
            .components
            .iter()
            .for_each(|k| part.scaled_add(found.activations[[k - 1, frame]], &found.spectra.column(k - 1)));
    }
    (&parts / &parts.sum_axis(ndarray::Axis(0))).mapv(|share| share as f32)
}
