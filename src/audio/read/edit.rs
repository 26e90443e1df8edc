//! The edit list of an MP4 file, which cuts off the silence that an AAC encoder adds at both ends.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::ops::Range;

use mp4_atom::{Atom, Header, Moov, ReadAtom, ReadFrom};

/// The part of the decoded sound that is the recording, if the file says.
pub(super) fn kept_seconds(mut file: &File) -> Option<Range<f64>> {
    let length = file.seek(SeekFrom::End(0)).ok()?;
    file.rewind().ok()?;
    let movie = loop {
        let header = Header::read_from(&mut file).ok()?;
        let size = header.size.filter(|size| *size as u64 <= length)?;
        if header.kind == Moov::KIND {
            break Moov::read_atom(&header, &mut file).ok()?;
        }
        file.seek_relative(size as i64).ok()?;
    };
    let track = movie.trak.iter().find(|track| track.mdia.minf.smhd.is_some())?;
    let mut edits = track.edts.as_ref()?.elst.as_ref()?.entries.iter().filter(|edit| edit.media_time.is_some());
    let (Some(edit), None) = (edits.next(), edits.next()) else { return None };
    let start = edit.media_time? as f64 / f64::from(track.mdia.mdhd.timescale);
    let length = edit.segment_duration as f64 / f64::from(movie.mvhd.timescale);
    // A file written in fragments gives a length of zero.
    (length > 0.0 && (start + length).is_finite()).then_some(start..start + length)
}
