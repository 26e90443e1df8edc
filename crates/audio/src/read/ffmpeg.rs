//! Formats with no built-in decoder, through the user's ffmpeg.
//!
//! Its output is streamed to a temporary WAV file, so that the recording can be read again, from any frame.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use separate_base::{Error, Progress, Result};

use super::bytes::Bytes;
use super::notice::{Notice, choose_track};
use super::sound::Sound;
use super::spool;
use crate::Encoding;

/// The demuxers that ffmpeg may use. Playlists and scripts, which would have it open other files, are not among them.
const FORMATS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,gsm,ircam,loas,matroska,mlp,\
    mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv";
/// Starts the sound with the picture, and fills gaps with silence. Under 25 ms they may be only ffmpeg's rough stamps.
const ALIGN: &str = "aresample=async=1:min_hard_comp=0.025:first_pts=0";

struct Stream {
    codec: String,
    default: bool,
    encoding: Encoding,
}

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
    // With no output to write, ffmpeg describes its input.
    let description = match command(program, file).output() {
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(refusal.and("ffmpeg reads more formats, and is used if it is installed and on the path"));
        }
        Err(error) => return Err(refusal.and(format!("ffmpeg cannot be run ({error})"))),
    };
    progress.report("reading", 0, 0)?;
    if !description.lines().any(|line| line.starts_with("Input #0")) {
        return Err(refusal.and("ffmpeg cannot read it either"));
    }
    let streams: Vec<Stream> = description.lines().filter_map(Stream::parse).collect();
    let defaults: Vec<bool> = streams.iter().map(|stream| stream.default).collect();
    let mut notices = Vec::new();
    let index = choose_track(name, &defaults, track, &mut notices)?;
    let stream = &streams[index];
    notices.push(Notice::UsedFfmpeg { codec: stream.codec.clone() });

    let mut decoding = command(program, file);
    let pcm = match stream.encoding {
        Encoding::Float => "pcm_f32le",
        Encoding::Int32 => "pcm_s32le",
        Encoding::Int24 => "pcm_s24le",
        _ => "pcm_s16le",
    };
    decoding.args(["-v", "error", "-map", &format!("0:a:{index}"), "-af", ALIGN, "-c:a", pcm, "-f", "wav", "pipe:1"]);
    let output = run(name, decoding, progress)?;
    if !output.succeeded || output.wav.len() == 0 {
        return Err(refusal.and(format!("ffmpeg cannot read it either ({})", output.complaint)));
    }
    if !output.complaint.is_empty() {
        notices.push(Notice::FfmpegFoundDamage { message: output.complaint });
    }
    let mut sound = Sound::open(name, output.wav, None, progress)?;
    sound.notices = notices;
    Ok(sound)
}

/// No shell sees the name, and `file:` keeps it from being taken for an option or an address.
fn command(program: &Path, file: &Path) -> Command {
    let mut input = OsString::from("file:");
    input.push(file);
    let mut command = Command::new(program);
    command.args(["-nostdin", "-hide_banner", "-protocol_whitelist", "file", "-format_whitelist", FORMATS, "-i"]);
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

impl Stream {
    /// Reads a line like `Stream #0:1(eng): Audio: truehd, 48000 Hz, 5.1(side), s32 (24 bit) (default)`.
    fn parse(line: &str) -> Option<Self> {
        let (_, details) = line.trim_start().strip_prefix("Stream #0:")?.split_once(": Audio: ")?;
        let words: Vec<&str> = details.split([' ', ',']).collect();
        let has = |word: &str| words.contains(&word);
        // Lossy decoders give floats too, and their stems are 16-bit.
        let is_lossless = words[0].starts_with("pcm_") || words[0] == "wavpack";
        let encoding = if details.contains("(24 bit)") {
            Encoding::Int24
        } else if has("s32") || has("s32p") {
            Encoding::Int32
        } else if is_lossless && (has("flt") || has("fltp") || has("dbl")) {
            Encoding::Float
        } else {
            Encoding::Int16
        };
        Some(Self { codec: words[0].to_owned(), default: has("(default)"), encoding })
    }
}
