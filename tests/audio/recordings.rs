//! Videos, voice notes and damaged files: every frame stays at its time, and the user is told what was done.

use std::ops::ControlFlow;
use std::path::Path;

use separate::audio::{self, Container, Encoding, Format, Metadata, Notice, Opening, Reader, Writer};
use separate::eval::si_sdr;
use separate::{ErrorKind, Existing, Progress, Span};

use crate::formats::fixture;
use crate::studio::*;

/// Each file, the seconds of silence before its sound, the seconds of `plain.flac` in it, and its least
/// signal-to-noise ratio.
pub const RECORDINGS: [(&str, f64, f64, f64); 11] = [
    ("speech.opus", 0.0, 3.0, 5.0),
    ("music.webm", 0.0, 3.0, 15.0),
    ("hybrid.mp4", 0.0, 3.0, 8.0),
    ("memo.caf", 0.0, 0.25, 140.0),
    ("long.w64", 0.0, 0.25, 140.0),
    ("phone.mov", 0.0, 3.0, 15.0),
    ("late.mp4", 0.5, 3.0, 15.0),
    ("late.mkv", 0.5, 0.25, 140.0),
    ("pages.ogg", 0.0, 3.0, 15.0),
    ("two-tracks.mkv", 0.0, 0.25, 140.0),
    ("two-tracks.mp4", 0.0, 0.25, 140.0),
];

pub fn open_alone(path: impl AsRef<Path>, track: Option<usize>) -> separate::Result<Reader> {
    let mut opening = Opening::default();
    (opening.track, opening.ffmpeg) = (track, None);
    Reader::open_with(path, &opening, Progress::NONE)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

fn open_bytes(bytes: impl AsRef<[u8]>) -> Reader {
    let studio = Studio::empty();
    studio.write("changed", bytes);
    open_alone(studio.path("changed"), None).unwrap()
}

fn all(reader: &Reader) -> Vec<f32> {
    let mut samples = Vec::new();
    let frames = reader.reopen().read(usize::MAX, &mut samples).unwrap();
    assert_eq!(reader.frames(), frames as u64);
    samples
}

/// The sound at the original's 8 kHz. It has nothing above 4 kHz to filter out.
fn at_8_khz(reader: &Reader) -> Vec<f32> {
    all(reader).into_iter().step_by(reader.format().rate() as usize / 8000).collect()
}

fn position(bytes: &[u8], pattern: &[u8]) -> usize {
    bytes.windows(pattern.len()).position(|window| window == pattern).unwrap()
}

#[track_caller]
fn assert_seeks_are_exact(reader: &Reader, name: &str) {
    let (whole, mut reader, mut part) = (all(reader), reader.reopen(), Vec::new());
    for twentieths in [19, 3, 15, 16, 0, 12, 20] {
        let frame = whole.len() * twentieths / 20;
        reader.seek(frame as u64);
        reader.read(900, &mut part).unwrap();
        // AAC and Opus fill some bands with noise that they draw afresh.
        assert!(largest_difference(&part, &whole[frame..whole.len().min(frame + 900)]) < 5e-3, "{name} {frame}");
    }
}

#[test]
fn sound_lines_up_with_the_picture_with_no_outside_program() {
    let original = read(fixture("plain.flac"));
    for (name, late, seconds, least) in RECORDINGS {
        let reader = open_alone(fixture(name), None).unwrap();
        let (samples, start) = (at_8_khz(&reader), (late * 8000.0) as usize);
        assert_eq!(samples.len(), start + (seconds * 8000.0) as usize, "{name}");
        assert!(samples[..start / 2].iter().all(|sample| *sample == 0.0), "{name}");
        assert!(si_sdr(&samples[start..], &original) > least, "{name}: {}", si_sdr(&samples[start..], &original));
        // Opus's speech mode itself is a fraction of a frame off.
        let shifted = si_sdr(&samples[start + 2..], &original).max(si_sdr(&samples[start..], &original[2..]));
        assert!(si_sdr(&samples[start..], &original) > shifted, "{name}");
        assert_seeks_are_exact(&reader, name);
    }
}

#[test]
fn sound_before_the_picture_is_cut_with_a_notice() {
    let original = read(fixture("plain.flac"));
    for name in ["early.mkv", "early.mp4"] {
        let reader = open_alone(fixture(name), None).unwrap();
        assert!(si_sdr(&all(&reader), &original[4000..]) > 15.0, "{name}");
        assert!(matches!(reader.notices()[..], [Notice::SoundBeforePicture { cut: true, .. }]), "{name}");
    }
}

#[test]
fn each_fragment_of_an_mp4_file_lies_at_its_own_time() {
    let (file, original) = (bytes("fragments.mp4"), read(fixture("plain.flac")));
    let starts: Vec<usize> = (0..file.len() - 8).filter(|at| file[at + 4..].starts_with(b"moof")).collect();
    let reader = open_bytes([&file[..starts[1]], &file[starts[2]..]].concat());
    // The file does not state the encoder's delay of 1024 frames, and its first picture comes after 800.
    let samples = &all(&reader)[224..];
    assert!(si_sdr(&samples[..6000], &original) > 12.0 && si_sdr(&samples[20_000..], &original[20_000..]) > 15.0);
    assert!(matches!(reader.notices()[..], [Notice::Gaps(_)]), "{:?}", reader.notices());
    assert_seeks_are_exact(&reader, "fragments.mp4");
}

#[test]
fn channels_are_mixed_down_with_one_polarity_throughout() {
    let voice = read(fixture("plain.flac"));
    // The second channel is the first turned over, but for a moment.
    let frame = |(index, sample): (usize, &f32)| [*sample, if index < 4000 { *sample } else { -sample }];
    let stereo: Vec<f32> = voice.iter().enumerate().flat_map(frame).collect();
    let reader = Reader::from_samples("two".as_ref(), stereo.clone().into(), Format::new(8000, 2).unwrap());
    let mixdown = reader.mixdown().unwrap();
    assert!(mixdown.mono(&stereo[8000..]) == voice[4000..] && mixdown.mono(&stereo[..8000]) == [0.0; 4000]);
}

#[test]
fn the_default_track_is_read_unless_another_is_chosen() {
    for name in ["two-tracks.mkv", "two-tracks.mp4"] {
        let notices = open_alone(fixture(name), None).unwrap().notices();
        assert!(matches!(notices[..], [Notice::OtherTracks { chosen: 2, count: 2, .. }]), "{name}: {notices:?}");
        assert_eq!(all(&open_alone(fixture(name), Some(1)).unwrap()), [0.0; 2000]);
        for track in [0, 3] {
            assert_eq!(open_alone(fixture(name), Some(track)).err().unwrap().kind(), ErrorKind::NoSuchTrack);
        }
    }
}

#[test]
fn a_gap_is_silence_of_its_length() {
    let (reader, original) = (open_alone(fixture("gap.mkv"), None).unwrap(), read(fixture("plain.flac")));
    assert_eq!(reader.notices(), [Notice::Gaps(vec![Span::new(1.0, 1.5).unwrap()])]);
    let samples = all(&reader);
    assert!(samples[8000..12_000] == [0.0; 4000] && samples[12_000..] == original[12_000..]);
    assert_seeks_are_exact(&reader, "gap.mkv");
}

/// An MP4 box.
fn atom(kind: &[u8], body: &[u8]) -> Vec<u8> {
    [&(8 + body.len() as u32).to_be_bytes(), kind, body].concat()
}

/// `edit-list.m4a` with another box in place of its edit list, and one more at the end of its index.
fn rebuilt_m4a(edits: &[u8], appended: &[u8]) -> Vec<u8> {
    let mut file = bytes("edit-list.m4a");
    let [movie, track, old] = [b"moov", b"trak", b"edts"].map(|kind| position(&file, kind) - 4);
    let size = |file: &[u8], at: usize| u32::from_be_bytes(*file[at..].first_chunk().unwrap()) as usize;
    let old_size = size(&file, old);
    for (at, added) in [(movie, edits.len() + appended.len()), (track, edits.len())] {
        let new_size = (size(&file, at) + added - old_size) as u32;
        file[at..at + 4].copy_from_slice(&new_size.to_be_bytes());
    }
    [&file[..old], edits, &file[old + old_size..], appended].concat()
}

#[test]
fn every_edit_of_an_edit_list_is_honoured() {
    // Milliseconds, the first stored frame or -1 for a pause, and the speed.
    let entries: [i32; 11] = [0, 3, 500, 1024 + 16_000, 1 << 16, 250, -1, 1 << 16, 1000, 1024, 1 << 16];
    let list = atom(b"edts", &atom(b"elst", &entries.map(i32::to_be_bytes).concat()));
    let whole = read(fixture("edit-list.m4a"));
    let wanted = [&whole[16_000..20_000], &[0.0; 2000], &whole[..8000]].concat();
    assert!(largest_difference(&all(&open_bytes(rebuilt_m4a(&list, &[]))), &wanted) < 5e-3);
}

#[test]
fn the_delay_that_itunes_notes_in_a_tag_is_cut() {
    let text = b"\0\0\0\x01\0\0\0\0 00000000 00000400 00000240 0000000000005DC0 00000000";
    let parts = [atom(b"mean", b"\0\0\0\0com.apple.iTunes"), atom(b"name", b"\0\0\0\0iTunSMPB"), atom(b"data", text)];
    let list = atom(b"ilst", &atom(b"----", &parts.concat()));
    let tag = atom(b"udta", &atom(b"meta", &[&[0; 4], &list[..]].concat()));
    assert_eq!(all(&open_bytes(rebuilt_m4a(&[], &tag))), read(fixture("edit-list.m4a")));
}

#[test]
fn the_delay_that_itunes_notes_in_an_mp3_is_cut() {
    let text = b"\0engiTunSMPB\0 00000000 00000240 00000480 0000000000005DC0";
    let size = text.len() as u8;
    let tag = [&b"ID3\x03\0\0\0\0\0"[..], &[size + 10], b"COMM\0\0\0", &[size, 0, 0], text].concat();
    let samples = all(&open_bytes([tag, bytes("bare.mp3")].concat()));
    assert!(samples.len() == 24_000 && si_sdr(&samples, &read(fixture("plain.flac"))) > 10.0);
}

#[test]
fn every_link_of_a_chained_ogg_file_is_read() {
    for name in ["vorbis.ogg", "speech.opus"] {
        let chain = open_bytes(bytes(name).repeat(3));
        assert!(all(&chain) == read(fixture(name)).repeat(3) && chain.notices().is_empty(), "{name}");
        assert_seeks_are_exact(&chain, name);
    }
}

#[test]
fn tags_at_either_end_are_not_sound() {
    let id3v2 = [&b"ID3\x03\0\0\0\0\0\x64"[..], &[0; 100]].concat();
    let id3v1 = [&b"TAG"[..], &[b' '; 125]].concat();
    let ape = [&b"APETAGEX\xd0\x07\0\0\x20\0\0\0"[..], &[0; 16]].concat();
    let flac = open_bytes([&id3v2[..], &bytes("plain.flac"), &ape, &id3v1].concat());
    assert!(all(&flac) == read(fixture("plain.flac")) && flac.notices().is_empty());
    for after in [id3v1, id3v2, vec![0; 300], b"LIST\x04\0\0\0INFO".to_vec()] {
        let wav = open_bytes([bytes("broadcast.wav"), after].concat());
        assert!(all(&wav) == read(fixture("broadcast.wav")) && wav.notices().is_empty());
    }
}

#[test]
fn damage_is_silence_of_the_same_length_with_a_notice() {
    for name in ["plain.flac", "pages.ogg", "speech.opus", "music.webm", "gapless.mp3", "phone.mov"] {
        let (whole, mut file) = (at_8_khz(&open_alone(fixture(name), None).unwrap()), bytes(name));
        let middle = file.len() * 2 / 5;
        file[middle..middle + 400].fill(0);
        let reader = open_bytes(file);
        let samples = at_8_khz(&reader);
        let [Notice::Damaged(spans)] = &reader.notices()[..] else { panic!("{name}: {:?}", reader.notices()) };
        assert_eq!(samples.len(), whole.len(), "{name}");
        // A lossy decoder blends a packet with its neighbours.
        let (start, end) = (spans[0].start() - 0.15, spans[spans.len() - 1].end() + 0.15);
        assert!(end - start < 1.5, "{name}: {spans:?}");
        for part in [0..(start * 8000.0) as usize, (end * 8000.0) as usize..whole.len()] {
            assert!(si_sdr(&samples[part.clone()], &whole[part]) > 20.0, "{name}: {spans:?}");
        }
    }
}

#[test]
fn damage_in_bare_aac_is_sized_by_its_bytes_to_within_a_packet() {
    let mut file = bytes("stream.aac");
    file[4000..6000].fill(0);
    let reader = open_bytes(file);
    assert!(all(&reader).len().abs_diff(read(fixture("stream.aac")).len()) <= 1024);
    assert!(matches!(reader.notices()[..], [Notice::Damaged(_)]));
}

#[test]
fn a_file_that_was_cut_off_keeps_what_it_has_and_says_so() {
    for name in ["plain.flac", "broadcast.wav", "music.webm", "gapless.mp3", "long.w64"] {
        let (file, whole) = (bytes(name), read(fixture(name)));
        let reader = open_bytes(&file[..file.len() * 3 / 4]);
        let samples = all(&reader);
        assert!(samples.len() > whole.len() / 2 && whole.starts_with(&samples), "{name}");
        assert!(matches!(reader.notices()[..], [Notice::CutOff { .. }]), "{name}: {:?}", reader.notices());
    }
}

#[test]
fn sound_after_a_stale_size_is_read_with_a_notice() {
    for (name, size_at) in [("broadcast.wav", 4), ("unsigned-8.wav", 4), ("ima-adpcm.wav", 4), ("long.w64", 16)] {
        for size in [24_u32, 1024] {
            let mut file = bytes(name);
            let at = position(&file, b"data") + size_at;
            file[at..at + 4].copy_from_slice(&size.to_le_bytes());
            let reader = open_bytes(file);
            assert_eq!(all(&reader), read(fixture(name)), "{name}");
            assert!(matches!(reader.notices()[..], [Notice::StaleHeader { .. }]), "{name}: {:?}", reader.notices());
        }
    }
    assert!(matches!(open_bytes(bytes("broadcast.wav").repeat(2)).notices()[..], [Notice::JoinedFile { .. }]));
}

/// The file is a hole but for its two ends, so it takes no room.
#[cfg(unix)]
#[test]
fn a_size_that_wrapped_at_4_gib_loses_no_sound() {
    use std::os::unix::fs::FileExt;
    let (studio, mut wav) = (Studio::empty(), bytes("piped.wav"));
    wav[40..44].copy_from_slice(&4000_u32.to_le_bytes());
    let file = std::fs::File::create(studio.path("long.wav")).unwrap();
    file.write_all_at(&wav[..44], 0).unwrap();
    file.write_all_at(&[&wav[44..], b"LIST\x04\0\0\0INFO"].concat(), 44 + (1 << 32)).unwrap();
    let (mut reader, mut end) = (Reader::open(studio.path("long.wav")).unwrap(), Vec::new());
    reader.seek(1 << 31);
    reader.read(9000, &mut end).unwrap();
    assert_eq!(end, read(fixture("piped.wav")));
}

/// Files that the built-in decoders are not trusted with, and words of the cause.
fn untrusted() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let causes = [
        ("camcorder.mts", "AC-3"),
        ("dolby.mkv", "AC-3"),
        ("call.gsm", "GSM"),
        ("he.aac", "HE-AAC"),
        ("surround.ogg", "Vorbis with more than two channels"),
        ("surround.opus", "Opus with more than two channels"),
        ("short-frames.opus", "2.5 ms"),
        ("camera.mov", "uncompressed sound"),
        ("lossless.caf", "Apple Lossless"),
    ];
    let mut files: Vec<_> = causes.into_iter().map(|(name, cause)| (name, bytes(name), cause)).collect();
    let mut announced = bytes("edit-list.m4a");
    let flag = position(&announced, b"\x56\xe5\0") + 2;
    announced[flag] = 0xc0;
    files.push(("he.m4a", announced, "HE-AAC"));
    files.push(("joined.aac", [bytes("stream.aac"), bytes("faster.aac")].concat(), "change partway"));
    files
}

#[test]
fn without_ffmpeg_the_message_names_the_codec_and_the_remedy() {
    let studio = Studio::new();
    for (name, bytes, codec) in untrusted() {
        studio.write(name, bytes);
        let output = studio.command(&format!("{name} -m woman,man")).env("PATH", studio.path("")).output().unwrap();
        assert!([name, codec, "ffmpeg"].iter().all(|word| text(&output).contains(word)), "{}", text(&output));
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_reads_the_rest_whatever_the_file_is_called() {
    let (studio, original) = (Studio::new(), read(fixture("plain.flac")));
    // AC-3 comes 256 frames late, at 32 kHz.
    for (name, delay, frames) in [("camcorder.mts", 64, 1900), ("dolby.mkv", 64, 1900), ("call.gsm", 0, 24_000)] {
        let odd = format!("-i;$(false)concat:%d{name}");
        studio.write(&odd, bytes(name));
        studio.run(&format!("-m woman,man -- {odd}"));
        let reader = Reader::open(studio.path(&odd)).unwrap();
        assert!(matches!(reader.notices()[..], [Notice::UsedFfmpeg { .. }]), "{:?}", reader.notices());
        assert!(si_sdr(&at_8_khz(&reader)[delay..], &original[..frames]) > 5.0, "{name}");
    }
    studio.write("call.gsm", bytes("call.gsm"));
    studio.write("list.wav", "ffconcat version 1.0\nfile call.gsm\n");
    studio.refuses("list.wav -m woman,man", 1, &["list.wav", "ffmpeg cannot read it"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_reads_with_the_right_rate_times_and_speakers() {
    let (studio, original) = (Studio::empty(), read(fixture("plain.flac")));
    let open = |name: &str| Reader::open(fixture(name)).unwrap();
    let opened = |bytes: Vec<u8>| {
        studio.write("changed", bytes);
        Reader::open(studio.path("changed")).unwrap()
    };
    let mut unfinished = bytes("memo.caf");
    let size = position(&unfinished, b"data") + 4;
    unfinished[size..size + 8].fill(0xff);
    for reader in [open("camera.mov"), open("lossless.mov"), open("lossless.caf"), opened(unfinished)] {
        assert!(all(&reader) == original[..2000], "{}", reader.path().display());
    }
    for name in ["surround.opus", "surround.ogg"] {
        let samples = all(&open(name));
        let level = |channel: usize| level_db(&samples.iter().copied().skip(channel).step_by(6).collect::<Vec<_>>());
        assert!([0, 1, 3, 4, 5].into_iter().all(|channel| level(channel) < level(2) - 30.0), "{name}");
    }
    assert_eq!((open("he.aac").format().rate(), open("four.caf").metadata().channel_mask), (32_000, Some(0x107)));
    assert_eq!(open("timecode.mov").metadata().time_reference, Some(TIMECODE_AT_8_KHZ));
    let late = at_8_khz(&open("late.mts"));
    assert!(late[..7900] == [0.0; 7900] && si_sdr(&late[8000..], &original[..1900]) > 5.0);
    assert_seeks_are_exact(&open("late.mts"), "late.mts");

    let parts = ["stream.aac", "faster.aac", "stream.aac"];
    let seconds = |reader: Reader| reader.frames() as f64 / f64::from(reader.format().rate());
    let joined = seconds(opened(parts.map(bytes).concat()));
    assert!((joined - parts.map(open).map(seconds).iter().sum::<f64>()).abs() < 0.02, "{joined}");
}

#[test]
fn joined_files_that_ffmpeg_would_misread_are_refused() {
    let studio = Studio::empty();
    for (parts, cause) in [(["vorbis.ogg", "speech.opus"], "change partway; use"), (["plain.flac"; 2], "joined")] {
        studio.write("both", parts.map(bytes).concat());
        assert!(Reader::open(studio.path("both")).err().unwrap().to_string().contains(cause));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn waiting_for_a_pipe_can_be_cancelled() {
    let studio = Studio::empty();
    rustix::fs::mkfifoat(rustix::fs::CWD, studio.path("pipe"), rustix::fs::Mode::RWXU).unwrap();
    let outcome =
        Reader::open_with(studio.path("pipe"), &Opening::default(), Progress::new(&|_| ControlFlow::Break(())));
    assert_eq!(outcome.err().unwrap().kind(), ErrorKind::Cancelled);
}

#[cfg(unix)]
#[test]
fn a_folder_gives_its_videos_and_one_bad_entry_hides_nothing() {
    let studio = Studio::empty();
    for name in ["a.wav", "clip.MOV", "notes.txt", "z.webm"] {
        studio.write(name, "");
    }
    std::os::unix::fs::symlink("gone", studio.path("broken.txt")).unwrap();
    std::os::unix::fs::symlink(".", studio.path("loop")).unwrap();
    let files = ["a.wav", "clip.MOV", "z.webm"].map(|name| studio.path(name));
    assert_eq!(audio::find(&studio.path("")).unwrap(), files);
    std::os::unix::fs::symlink("gone", studio.path("broken.wav")).unwrap();
    let found = separate_audio::find_each(&studio.path(""));
    assert!(found.files == files && found.failures.len() == 1 && found.failures[0].to_string().contains("broken.wav"));
    assert!(audio::find(&studio.path("")).is_err());
}

fn written(container: Container, format: Format, metadata: Metadata) -> Reader {
    let (studio, samples) = (Studio::empty(), vec![0.25; 3 * format.channels()]);
    let paths = [Some(studio.path("stem"))];
    let mut writer = Writer::new(&paths, container, format, metadata, Existing::Keep).unwrap();
    writer.write(std::slice::from_ref(&samples), &samples).unwrap();
    writer.finish().unwrap();
    let reader = open_bytes(studio.bytes("stem"));
    assert!(all(&reader) == samples && reader.notices().is_empty());
    reader
}

#[test]
fn stems_keep_the_time_reference_and_the_speakers() {
    let mut file = bytes("broadcast.wav");
    let at = position(&file, b"bext") + 8 + 338;
    file[at..at + 8].copy_from_slice(&5_000_000_000_u64.to_le_bytes());
    let mut metadata = open_bytes(file).metadata().starting_at(8000);
    for container in [Container::Wav, Container::Flac] {
        assert_eq!(written(container, mono(), metadata).metadata().time_reference, Some(5_000_008_000));
    }
    for (channels, given, wanted) in [(1, Some(1), 0x4), (6, None, 0x3f), (6, Some(0x60f), 0x60f), (12, None, 0)] {
        metadata.channel_mask = given;
        let format = Format::new(48_000, channels).unwrap().encoded(Encoding::Int24);
        assert_eq!(written(Container::Wav, format, metadata).metadata().channel_mask, Some(wanted));
    }
    let four = open_alone(fixture("four.flac"), None).unwrap();
    assert_eq!(written(Container::Flac, four.format(), four.metadata()).metadata().channel_mask, Some(0x107));
}

/// `01:10:00;02` is 125,876 frames of 1001/30,000 s, since two are dropped in 63 of the minutes.
const TIMECODE_AT_8_KHZ: u64 = 33_600_500;

#[test]
fn timecode_becomes_the_time_reference() {
    assert_eq!(open_alone(fixture("timecode.mp4"), None).unwrap().metadata().time_reference, Some(TIMECODE_AT_8_KHZ));
}

#[test]
fn floats_that_flac_cannot_hold_are_counted() {
    let studio = Studio::empty();
    let paths = ["a.flac", "b.flac"].map(|name| Some(studio.path(name)));
    let mut writer = Writer::new(&paths, Container::Flac, mono(), Metadata::default(), Existing::Keep).unwrap();
    writer.write(&[vec![0.5, 1.5, 3.0, -2.5], vec![0.0, 0.0, 1.0, 0.0]], &[0.5, 1.5, 4.0, -2.5]).unwrap();
    assert_eq!((writer.clipped(), writer.lost()), (3, 2));
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let studio = Studio::empty();
    studio.save("private.wav", &[0.0]);
    std::fs::set_permissions(studio.path("private.wav"), std::fs::Permissions::from_mode(0o600)).unwrap();
    studio.save("private.wav", &[0.5]);
    assert_eq!(studio.path("private.wav").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
