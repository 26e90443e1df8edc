//! Formats with no built-in decoder, through the user's ffmpeg.
//!
//! Its output is streamed to a temporary WAV file, so that the recording can be read again, from any frame.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use separate_base::{Error, Progress, Result};

use super::bytes::Bytes;
use super::ffprobe::Probe;
use super::notice::{Notice, choose_track};
use super::sound::Sound;
use super::{picture, spool};
use crate::Encoding;

/// The demuxers that ffmpeg may use. Playlists and scripts, which would have it open other files, are not among them.
const FORMATS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,gsm,ircam,loas,matroska,mlp,\
    mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv";
/// The containers that store time stamps. In the others ffmpeg makes them up, and wrongly after a change of rate.
const STAMPED: [&str; 12] =
    ["asf", "avi", "dv", "flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "nut", "ogg", "wtv"];
/// Fills gaps with silence. Under 25 ms they may be only ffmpeg's rough stamps.
const FILL_GAPS: &str = "aresample=async=1:min_hard_comp=0.025";

/// Decodes `file`, which messages call `name`. `refusal` says why that could not be done here.
pub(super) fn convert(
    name: &Path,
    file: &Path,
    program: Option<&Path>,
    track: Option<usize>,
    refusal: Error,
    progress: Progress<'_>,
) -> Result<Sound> {
    let Some(program) = program else { return Err(refusal) };
    let prober = program.with_file_name(format!("ffprobe{}", std::env::consts::EXE_SUFFIX));
    let probe = match Probe::of_file(command(&prober, file, &[])) {
        Ok(Some(probe)) => probe,
        Ok(None) => return Err(refusal.and("ffmpeg cannot read it either")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(refusal.and("ffmpeg reads more formats, and is used if it is on the path, with its ffprobe"));
        }
        Err(error) => return Err(refusal.and(format!("ffmpeg's ffprobe cannot be run ({error})"))),
    };
    progress.report("reading", 0, 0)?;
    let streams = probe.audio();
    let defaults: Vec<bool> = streams.iter().map(|stream| stream.is("default")).collect();
    let mut notices = Vec::new();
    let index = choose_track(name, &defaults, track, &mut notices)?;
    let stream = streams[index];
    notices.push(Notice::UsedFfmpeg { codec: stream.codec_name.clone() });
    let mut late = 0.0;
    if let Some(picture) = probe.first_picture() {
        let sound = Probe::first_sound(command(&prober, file, &[]), index).map_err(Error::io(name))?;
        late = sound.unwrap_or(picture) - picture;
    }
    let lead = picture::lead(late, &mut notices);
    picture::check_added(name, lead)?;

    let mut decoding = command(program, file, &["-nostdin", "-guess_layout_max", "2"]);
    let pcm = match stream.encoding() {
        Encoding::Float => "pcm_f32le",
        Encoding::Int32 => "pcm_s32le",
        Encoding::Int24 => "pcm_s24le",
        _ => "pcm_s16le",
    };
    let filter = if STAMPED.contains(&probe.container()) { FILL_GAPS } else { "anull" };
    decoding.args(["-map", &format!("0:a:{index}"), "-af", filter, "-c:a", pcm, "-f", "wav", "pipe:1"]);
    let output = run(name, decoding, progress)?;
    if !output.succeeded || output.wav.len() == 0 {
        return Err(refusal.and(format!("ffmpeg cannot read it either ({})", output.complaint)));
    }
    if !output.complaint.is_empty() {
        notices.push(Notice::FfmpegFoundDamage { message: output.complaint });
    }
    let mut sound = Sound::open(name, output.wav, None, progress)?.delayed(lead);
    let by_camera = probe.timecode().map(|timecode| picture::time_reference(timecode, late, sound.format));
    (sound.notices, sound.metadata.time_reference) = (notices, by_camera.or(probe.time_reference(stream)));
    Ok(sound)
}

/// No shell sees the name, and `file:` keeps it from being taken for an option or an address.
fn command(program: &Path, file: &Path, options: &[&str]) -> Command {
    let mut input = OsString::from("file:");
    input.push(file);
    let mut command = Command::new(program);
    command.args(options).args(["-v", "error", "-protocol_whitelist", "file", "-format_whitelist", FORMATS, "-i"]);
    command.arg(input).stdin(Stdio::null()).env("AV_LOG_FORCE_NOCOLOR", "1");
    command
}

struct Output {
    wav: Bytes,
    succeeded: bool,
    /// The first line of its errors, if there were any.
    complaint: String,
}

fn run(name: &Path, mut command: Command, progress: Progress<'_>) -> Result<Output> {
    let mut log = tempfile::tempfile().map_err(Error::io(name))?;
    command.stdout(Stdio::piped()).stderr(log.try_clone().map_err(Error::io(name))?);
    let mut child = command.spawn().map_err(Error::io(name))?;
    let stdout = child.stdout.take();
    let copy = spool(name, || stdout.ok_or(io::ErrorKind::BrokenPipe.into()), progress);
    if copy.is_err() {
        // It may have ended already.
        let _ = child.kill();
    }
    let status = child.wait().map_err(Error::io(name))?;
    let wav = Bytes::new(copy?.into_file()).map_err(Error::io(name))?;

    let mut said = Vec::new();
    log.rewind().and_then(|()| log.take(1024).read_to_end(&mut said)).map_err(Error::io(name))?;
    let said = String::from_utf8_lossy(&said);
    let line = said.lines().next().unwrap_or("");
    // A line opens with the decoder's name and address in brackets.
    let complaint = line.split_once("] ").map_or(line, |(_, words)| words).replace(char::is_control, " ");
    Ok(Output { wav, succeeded: status.success(), complaint })
}
