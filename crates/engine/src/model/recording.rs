//! The copy of its examples that a model keeps.

use std::io::Cursor;

use flac_codec::decode::FlacSampleReader;
use flac_codec::encode::{FlacSampleWriter, Options};
use separate_base::{Error, Result};

/// More samples than training ever keeps.
const MOST_SAMPLES: usize = 48_000 * 1000;

/// Mono examples, joined end to end.
pub struct Recording {
    pub rate: u32,
    pub training: Vec<i16>,
    pub held_out: Vec<i16>,
}

/// A [`Recording`] as FLAC. A part with no samples has no bytes.
#[derive(Clone)]
pub(super) struct Compressed {
    pub training: Vec<u8>,
    pub held_out: Vec<u8>,
}

impl Recording {
    pub(super) fn pack(&self) -> Result<Compressed> {
        let part = |samples: &[i16]| {
            encode(samples, self.rate).map_err(|error| Error::invalid(format!("cannot encode the examples: {error}")))
        };
        Ok(Compressed { training: part(&self.training)?, held_out: part(&self.held_out)? })
    }
}

impl Compressed {
    pub(super) fn unpack(&self, rate: u32) -> Option<Recording> {
        let training = decode(&self.training).filter(|samples| samples.iter().any(|sample| *sample != 0))?;
        Some(Recording { rate, training, held_out: decode(&self.held_out)? })
    }
}

fn encode(samples: &[i16], rate: u32) -> std::result::Result<Vec<u8>, flac_codec::Error> {
    let mut bytes = Cursor::new(Vec::new());
    if !samples.is_empty() {
        let options = Options::fast().no_padding().no_seektable();
        let mut writer = FlacSampleWriter::new(&mut bytes, options, rate, 16, 1, Some(samples.len() as u64))?;
        for block in samples.chunks(1 << 14) {
            writer.write(&block.iter().map(|sample| i32::from(*sample)).collect::<Vec<_>>())?;
        }
        writer.finalize()?;
    }
    Ok(bytes.into_inner())
}

fn decode(bytes: &[u8]) -> Option<Vec<i16>> {
    let (mut samples, mut block) = (Vec::new(), [0; 4096]);
    if !bytes.is_empty() {
        let mut reader = FlacSampleReader::new(bytes).ok()?;
        while let count @ 1.. = reader.read(&mut block).ok().filter(|_| samples.len() <= MOST_SAMPLES)? {
            samples.extend(block[..count].iter().map(|sample| *sample as i16));
        }
    }
    Some(samples)
}
