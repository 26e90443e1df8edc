//! The true length of an MP3 file.
//!
//! Symphonia drops all sound past the length that a file declares. Without a Xing header that is only a guess from the
//! first frames, and in files that were joined end to end it covers only the first.

use symphonia::core::formats::FormatReader;
use symphonia::core::formats::well_known::FORMAT_ID_MP3;

/// If the file is MP3, runs through its packets without decoding them, and returns its frames of sound.
pub(super) fn count_frames(reader: &mut dyn FormatReader) -> Option<u64> {
    let track = reader.tracks().first().filter(|_| reader.format_info().format == FORMAT_ID_MP3)?;
    let (declared, padding) = (track.num_frames, u64::from(track.padding.unwrap_or(0)));
    let mut starts = [0; 2];
    while let Ok(Some(packet)) = reader.next_packet() {
        starts = [starts[1], packet.pts.get()];
    }
    // All packets are equally long.
    let present = (2 * starts[1] - starts[0]).max(0) as u64;
    Some(declared.filter(|declared| (*declared..=declared + padding).contains(&present)).unwrap_or(present))
}
