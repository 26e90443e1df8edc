//! Raw samples in, the chosen mix out.

use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use separate_base::{Error, Progress, Result};
use separate_engine::{Separator, Stems};

use super::mixer::Fader;
use super::{Mix, Recorder};

/// Reads 32-bit little-endian floats, and writes their mix in the same form as soon as each hop is complete.
///
/// The output has the input's length and alignment. It ends without error at the end of the input, when the output
/// is closed, or when cancelled.
pub fn pipe(
    mut input: impl Read + Send + 'static,
    mut output: impl Write,
    mut separator: Separator,
    mix: &Mix,
    mut recorder: Option<Recorder>,
    progress: Progress<'_>,
) -> Result<()> {
    // Reading has its own thread, so that cancelling need not wait for input.
    let (sender, receiver) = sync_channel(2);
    let reading = move || {
        let mut bytes = vec![0; 1 << 16];
        loop {
            match input.read(&mut bytes) {
                Ok(0) => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => drop(sender.send(read.map(|count| bytes[..count].to_vec())).ok()?),
            }
        }
        Some(())
    };
    std::thread::Builder::new().spawn(reading).map_err(Error::io(Path::new("stdin")))?;

    let format = separator.format();
    let mut fader = Fader::new(mix, separator.names().len(), format);
    let (mut bytes, mut samples, mut stems, mut going) = (Vec::new(), Vec::new(), Stems::default(), true);
    let mut run = || -> Result<()> {
        while going {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(read) => bytes.extend(read.map_err(Error::io(Path::new("stdin")))?),
                Err(cause) => going = cause == RecvTimeoutError::Timeout,
            }
            going &= progress.report("piping", 0, 0).is_ok();
            if going {
                let whole = bytes.len() - bytes.len() % (4 * format.channels);
                samples.clear();
                samples.extend(bytes[..whole].as_chunks().0.iter().map(|sample| f32::from_le_bytes(*sample)));
                bytes.drain(..whole);
                separator.push(&samples, &mut stems)?;
            } else {
                separator.finish(&mut stems);
            }
            recorder.iter_mut().try_for_each(|recorder| recorder.add(&stems))?;
            fader.mix(&stems, 0..stems.mixture.len(), &mut samples);
            let mixed: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
            match output.write_all(&mixed).and_then(|()| output.flush()) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                written => written.map_err(Error::io(Path::new("stdout")))?,
            }
        }
        Ok(())
    };
    let outcome = run();
    recorder.map_or(Ok(()), Recorder::finish).and(outcome)
}
