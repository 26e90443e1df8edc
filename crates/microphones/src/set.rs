//! The microphones of one conversation, from their files to one recording with a channel for each person.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use separate_audio::{Encoding, Format, Metadata, Reader, Writer};
use separate_base::{Error, Progress, Result, check_distinct, check_name, ensure, is_same_file};
use separate_turns::MOST_SPEAKERS;

use crate::align::{place, share_sound};
use crate::bleed::{self, Bleed};
use crate::clean::{Cleaner, clean};
use crate::envelope::Envelope;
use crate::microphone::{Microphone, Placement};

/// The most bytes of the files' names in that of their recording.
const LONGEST_NAME: usize = 120;

/// A file for each person, or one file with a channel for each.
pub struct Microphones {
    /// What messages call the whole.
    name: PathBuf,
    files: Vec<Reader>,
}

pub struct Cleaned {
    /// Each channel is one person, as their own microphone heard them.
    pub recording: Reader,
    pub tracks: Vec<Track>,
}

/// What was found of one microphone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Where its file lies in the recording.
    pub placement: Placement,
    /// Whether it shares any sound with another. If not, it is left as it is, and starts with the first.
    pub shares_sound: bool,
}

impl Microphones {
    /// `open` opens one of the `paths`.
    pub fn open(paths: &[PathBuf], open: impl Fn(&Path) -> Result<Reader>) -> Result<Self> {
        let name = Self::name_of(paths);
        check_count(&name, paths.len())?;
        for (index, path) in paths.iter().enumerate() {
            let is_repeated = paths[..index].iter().any(|earlier| is_same_file(earlier, path));
            ensure!(!is_repeated, "{}: it is given as two microphones", path.display());
        }
        let files: Vec<Reader> = paths.iter().map(|path| open(path)).collect::<Result<_>>()?;
        if let Some(empty) = files.iter().find(|file| file.frames() == 0) {
            return Err(Error::malformed(empty.path(), "it holds no samples"));
        }
        let microphones = Self { name, files };
        let (name, count) = (&microphones.name, microphones.count());
        ensure!(count > 1, "{}: it is one microphone, and each of two or more people needs their own", name.display());
        check_count(name, count)?;
        Ok(microphones)
    }

    /// What the recording of these files is called: as the one file, or else `anna+ben`.
    pub fn name_of(paths: &[PathBuf]) -> PathBuf {
        if let [path] = paths {
            return path.clone();
        }
        let mut name = people(paths).join("+").replace('.', "_");
        if name.len() > LONGEST_NAME {
            name = format!("{}+{}", &name[..name.floor_char_boundary(LONGEST_NAME)], paths.len());
        }
        name.into()
    }

    /// The people's names: the `given` ones, and then those of their files, or `speaker3` and so on for channels.
    pub fn names(&self, given: &[String]) -> Result<Vec<String>> {
        let (name, count) = (self.name.display(), self.count());
        ensure!(given.len() <= count, "{name}: there are {} names for {count} microphones", given.len());
        let paths: Vec<PathBuf> = self.files.iter().map(|file| file.path().to_owned()).collect();
        let usual = if paths.len() == 1 { numbered(count) } else { people(&paths) };
        let given = given.iter().map(|name| name.trim().to_owned());
        let names: Vec<String> = given.clone().chain(usual.into_iter().skip(given.len())).collect();
        names.iter().try_for_each(|name| check_name(name))?;
        check_distinct(names.iter().map(String::as_str))?;
        Ok(names)
    }

    /// The same under another name.
    pub fn called(self, name: &Path) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn files(&self) -> &[Reader] {
        &self.files
    }

    pub fn count(&self) -> usize {
        if let [file] = &self.files[..] { file.format().channels } else { self.files.len() }
    }

    /// Lines them up, and takes the others out of each. The `strength` of the masks is usually 1. The result lies in a
    /// temporary file.
    pub fn clean(&self, strength: f32, progress: Progress<'_>) -> Result<Cleaned> {
        let mut microphones: Vec<Microphone> = match &self.files[..] {
            [file] => (0..self.count()).map(|channel| Microphone::of_channel(file, channel)).collect(),
            files => files.iter().map(Microphone::of_file).collect::<Result<_>>()?,
        };
        let measure = |microphone| Envelope::measure(microphone, progress);
        let envelopes: Vec<Envelope> = microphones.par_iter_mut().map(measure).collect::<Result<_>>()?;
        let format = self.format()?;
        if self.files.len() > 1 {
            line_up(&mut microphones, &envelopes, format.rate, progress)?;
        }
        let track = |microphone: &Microphone| Track { placement: microphone.placement, shares_sound: false };
        let (mut tracks, mut bleeds): (Vec<Track>, _) =
            (microphones.iter().map(track).collect(), vec![vec![]; self.count()]);
        for other in 1..self.count() {
            for one in 0..other {
                if share_sound(&microphones[one], &microphones[other], format.rate, progress)? {
                    let (pair, both) = ([one, other], [&microphones[one], &microphones[other]]);
                    for (own, bleed) in
                        pair.into_iter().zip(bleed::between(pair, both, pair.map(|own| &envelopes[own])))
                    {
                        tracks[own].shares_sound = true;
                        bleeds[own].extend(bleed);
                    }
                }
            }
        }
        ensure!(
            bleeds.iter().any(|bleeds| !bleeds.is_empty()) || tracks.iter().all(|track| !track.shares_sound),
            "{}: the microphones hear everyone alike, so they are not one for each person",
            self.name.display()
        );
        Ok(Cleaned { recording: self.write(&mut microphones, &bleeds, strength, progress)?, tracks })
    }

    /// The highest rate and the finest encoding of any file.
    fn format(&self) -> Result<Format> {
        let formats = self.files.iter().map(Reader::format);
        let encodings = formats.clone().map(|format| format.encoding);
        let finest = encodings.max_by_key(|encoding| (encoding.bits(), *encoding == Encoding::Float));
        let rate = formats.map(|format| format.rate).max().unwrap_or_default();
        Ok(Format::new(rate, self.count())?.encoded(finest.unwrap_or(Encoding::Float)))
    }

    fn write(
        &self,
        microphones: &mut [Microphone],
        bleeds: &[Vec<Bleed>],
        strength: f32,
        progress: Progress<'_>,
    ) -> Result<Reader> {
        let (format, first) = (self.format()?, &microphones[0]);
        let start = |frames: u64| format.frame_at(first.file.format().seconds(frames) - first.placement.start);
        let metadata = Metadata { time_reference: first.file.metadata().time_reference.map(start), channel_mask: None };
        let samples = format.frame_at(microphones.iter().map(Microphone::end).fold(0.0, f64::max)) as usize;

        Writer::spool(&self.name, format, metadata, |writer| {
            let write = |block: Vec<f32>| writer.write(std::slice::from_ref(&block), &block);
            clean(microphones, Cleaner::new(bleeds, format.rate, strength)?, samples, progress, write)
        })
    }
}

/// Places each file beside one that has its place, and then starts the recording with the earliest.
fn line_up(microphones: &mut [Microphone], envelopes: &[Envelope], rate: u32, progress: Progress<'_>) -> Result<()> {
    let (mut waiting, mut placed): (Vec<usize>, Vec<usize>) = ((0..microphones.len()).rev().collect(), Vec::new());
    while let Some(one) = placed.pop().or_else(|| waiting.pop()) {
        for other in waiting.clone() {
            let (pair, envelopes) = ([&microphones[one], &microphones[other]], [&envelopes[one], &envelopes[other]]);
            if let Some(placement) = place(pair, envelopes, rate, progress)? {
                microphones[other].placement = placement;
                waiting.retain(|waiting| *waiting != other);
                placed.push(other);
            }
        }
    }
    let earliest = microphones.iter().map(|microphone| microphone.placement.start).fold(0.0, f64::min);
    microphones.iter_mut().for_each(|microphone| microphone.placement.start -= earliest);
    Ok(())
}

fn check_count(name: &Path, count: usize) -> Result<()> {
    ensure!(count <= MOST_SPEAKERS, OverLimit => "{}: {count} microphones is over the limit of {MOST_SPEAKERS}", name.display());
    Ok(())
}

/// A name for each of several files: its own, or else its folder's, if those tell them apart.
fn people(paths: &[PathBuf]) -> Vec<String> {
    let by = |part: fn(&Path) -> Option<&OsStr>| {
        let name = |path: &PathBuf| {
            Some(part(path)?.to_string_lossy().trim().to_owned()).filter(|name| check_name(name).is_ok())
        };
        let names: Vec<String> = paths.iter().map(name).collect::<Option<_>>()?;
        check_distinct(names.iter().map(String::as_str)).is_ok().then_some(names)
    };
    by(Path::file_stem).or_else(|| by(|path| path.parent()?.file_name())).unwrap_or_else(|| numbered(paths.len()))
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|speaker| separate_turns::name(speaker, &[])).collect()
}
