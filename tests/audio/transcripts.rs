//! Subtitles, transcripts and TextGrids as their programs write them, and labels against a recording's length.

use separate::{ErrorKind, Labels, Span};

use crate::studio::Studio;

const TURNS: &str = "0.000\t4.000\tAnna Lee\n4.000\t8.000\tBen\n8.000\t12.000\tAnna Lee\n12.000\t16.000\tBen\n";

/// The same four turns in every format. `each` fills in a pattern for each turn.
pub fn transcripts() -> Vec<String> {
    let each = |pattern: &str, between: &str| {
        let turns = [(0, "Anna Lee"), (4, "Ben"), (8, "Anna Lee"), (12, "Ben")].map(|(start, name)| {
            let text = pattern.replace("$A", &format!("{start:02}")).replace("$B", &format!("{:02}", start + 4));
            let text = text.replace("$a", &start.to_string()).replace("$b", &(start + 4).to_string());
            text.replace("$m", &(start * 1000).to_string())
                .replace("$n", &(start * 1000 + 4000).to_string())
                .replace("$N", name)
        });
        turns.join(between)
    };
    let grid = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n";
    vec![
        each("1\r\n00:00:$A,000 --> 00:00:$B,000\r\n$N: Well, yes: it was.\r\nand then: no\r\n", "\r\n"),
        each("7\n00:00:$A,000 --> 00:00:$B,000\n{\\an8}<i>[$N] At 10:30</i>\n", "\n"),
        each("7\n00:00:$A,000 --> 00:00:$B,000\n- [$N]: Yes\n", ""),
        each("0:0:$a.0 --> 0:0:$b.0\n$N\nYes", "\n"),
        each("[00:$A.000 --> 00:$B.000]  ($N) Yes.", "\n"),
        each("[0:$A - 0:$B] $N: Yes.", "\n"),
        format!(
            "WEBVTT\n\nNOTE By: x\n\n{}",
            each("id/1\n00:$A.000 --> 00:$B.000 align:start\n<v.loud $N>Note: no</v>\n", "\n")
        ),
        format!("Frame rate: 25\n\n{}", each("00:00:$A:00 - 00:00:$B:00\n$N\nYes.\n", "\n")),
        format!("Start (25 fps),End,Name\n{}", each("00:00:$A:00,00:00:$B:00,$N", "\n")),
        format!("Call, 3 May 10:30AM\n\n{}", each("$N  0:$A\nWe meet at 10:30\n", "\n")),
        each("$N 0:$A\nFrom 3 to 4, we said.", "\n"),
        each("$N (00:$A): Yes, and then [00:20] no.", "\n\n"),
        each("$N: [00:00:$A] Yes.", "\n"),
        each("[00:00:$A] $N: Yes.", "\n"),
        each("00:00:$A $N\nYes.", "\n"),
        format!(
            r#"{{"text": "", "segments": [{}]}}"#,
            each(
                r#"{"start": $a, "end": $b.0, "speaker": "$N", "words": [{"start": 1, "end": 2, "speaker": "x"}]}"#,
                ","
            )
        ),
        format!(
            r#"{{"utterances": [{}]}}"#,
            each(r#"{"start": $m, "end": $n, "speaker": "$N", "confidence": 0.9}"#, ",")
        ),
        format!(
            r#"{{"results": {{"speaker_labels": {{"segments": [{}]}}}}}}"#,
            each(r#"{"start_time": "$a.0", "end_time": "$b.0", "speaker_label": "$N"}"#, ",")
        ),
        format!(
            r#"{{"monologues": [{}]}}"#,
            each(
                r#"{"speaker": 0, "speaker_name": "$N", "elements": [{"ts": $a, "end_ts": $b}, {"value": "."}]}"#,
                ","
            )
        ),
        format!("```json\n[\n{}]\n```\n", each(r#"{"timestamp": [$a, $b], "text": " $N: Yes."}"#, ",")),
        each(r#"{"startMs": $m, "endMs": $n, "speaker": {"name": "$N"}}"#, "\n"),
        format!(
            "{grid}xmin = 0\nxmax = 16\ntiers? <exists>\nsize = 1\nitem []:\n item [1]:\n class = \"IntervalTier\"\n \
             name = \"Mary\"\n xmin = 0\n xmax = 16\n intervals: size = 4\n{}",
            each(" intervals [1]:\n xmin = $a\n xmax = $b\n text = \"$N\"\n", "")
        ),
        format!(
            "{grid}0\n16\n<exists>\n3\n\"IntervalTier\"\n\"Anna Lee\"\n0 16 3\n0 4 \"a \"\"b\"\"\n2\"\n4 8 \"\"\n8 12 \"c\"\n\
             \"TextTier\" \"bell\" 0 16 1 3 \"ding\" ! 5\n\"IntervalTier\" \"Ben\" 0 16 2 4 8 \"d\" 12 16 \"e\"\n"
        ),
        format!("tmin\ttier\ttext\ttmax\n{}", each("$a\t$N\tso it was\t$b", "\n")),
        format!("Begin Time - ss.msec,End Time - ss.msec,Speaker\n{}", each("$a.0,$b.0,$N", "\n")),
        format!("startMs,endMs,speaker\n{}", each("$m,$n,$N", "\n")),
        each("$N:\n[00:$A] Yes.", "\n"),
        each("**$N:** [00:00:$A] Yes, [00:00:$A.5] and no.", "\n\n"),
        format!("#,Name,Start,End,Length\n{}", each("R1,$N,0:$A.000,0:$B.000,0:04.000\nM1,cough,0:03.000,,", "\n")),
        each("$a.000000\t$b.000000\t$N\n2.0\t2.0\t\"he said\n15.0\t15.5\t", "\n"),
        format!("start\tend\tspeaker\ttext\n{}", each("$a\t$b\t$N\t\"Well", "\n")),
    ]
}

fn open(text: &str, frame_rate: Option<f64>) -> separate::Result<Labels> {
    let studio = Studio::empty();
    studio.write("turns.txt", text);
    Labels::open(studio.path("turns.txt"), "talk.wav".as_ref(), frame_rate)
}

fn fitted(text: &str, seconds: f64) -> separate::Result<String> {
    let mut labels = open(text, None)?;
    labels.fit(seconds)?;
    Ok(labels.to_audacity())
}

#[test]
fn every_format_gives_the_same_turns() {
    for text in transcripts() {
        assert_eq!(fitted(&text, 16.0).unwrap_or_else(|error| error.to_string()), TURNS, "{text}");
    }
}

/// The second at which each label starts, and its name. Then the places that are unclear.
fn turns(text: &str) -> String {
    let labels = open(text, None).unwrap();
    let turns = labels.iter().map(|(span, name)| format!("{}{name}", span.start()));
    turns.chain(labels.unclear().iter().map(|place| format!("({place})"))).collect::<Vec<_>>().join(" ")
}

/// The same for cues of a second each.
fn speakers(texts: &[&str]) -> String {
    let cue = |(index, text): (usize, &&str)| format!("0:0{index} --> 0:0{}\n{text}\n\n", index + 1);
    turns(&texts.iter().enumerate().map(cue).collect::<String>())
}

#[test]
fn a_cue_with_no_name_continues_a_turn_only_where_names_mark_changes() {
    assert_eq!(speakers(&["A: So", "Well, yes: it was", "[music]", "B: No", "- Who?"]), "0A 1A 3B");
    assert_eq!(speakers(&["A: So", "A: And", "Hm", "- B: No\n- A: Yes"]), "0A 1A 3B 3A");
}

#[test]
fn a_cue_with_two_speakers_is_not_one_of_theirs_alone() {
    for shared in ["it was.\nBen: No", "Anna: It was. Ben: No", "Anna: It was\n\nBen: No", "Anna: It was\n[Ben] No"] {
        assert_eq!(speakers(&["Ben: Hm", "Anna: So", shared]), "0Ben 1Anna 2Anna 2Ben", "{shared}");
    }
    for shared in ["- Anna: It was\n- No", "- It was\n- Ben: No", "Anna: It was. - No."] {
        assert_eq!(speakers(&["Ben: Hm", "Anna: So", shared]), "0Ben 1Anna", "{shared}");
    }
    assert_eq!(speakers(&["(Anna)\nso\n-\n \n(Ben (he/him))\nno"]), "0Anna 0Ben (he/him)");
    assert_eq!(
        turns("Anna: [0:00] So\nBen: No [0:03] more\nAnna: [0:05] Yes\nBen: [0:09] No"),
        "0Anna 0Ben 5Anna 9Ben"
    );
}

#[test]
fn names_are_told_from_words_and_spellings_of_one_name_are_joined() {
    for (third, wanted) in [
        ("My point: it works", "2Ben"),
        ("The thing is: I never knew", "2Ben"),
        ("Look: It works", "2Ben"),
        ("Cy Ode (he/him) - City of Leeds, UK: Hello", "2Cy Ode (he/him) - City of Leeds, UK"),
        ("cy ode: Hello", "2cy ode"),
        ("Cy [Acme]: Hello", "2Cy [Acme]"),
        ("ANNA (laughing): Hello", "2ANNA"),
        ("Anna [on the phone]: Hello", "2Anna"),
        ("Anna (2): Hello", "2Anna (2)"),
        ("Anna.: Hello", "2Anna"),
        ("Jos&eacute; &#38; Cy: Hello", "2José & Cy"),
        ("Unknown Speaker: Hello", "2(unexplained)"),
        ("Mon avis: Oui", "(line 7)"),
        ("Problem: it fails", "(line 7)"),
    ] {
        assert_eq!(speakers(&["Anna: So", "Ben: No", third]), format!("0Anna 1Ben {wanted}"));
    }
    assert_eq!(
        turns("Anna (0:00)\nSo\nben ode (0:05)\nNo\nCy (0:10)\nHm\nben ode (0:15)\nNo"),
        "0Anna 5ben ode 10Cy 15ben ode"
    );
    assert_eq!(turns("Anna  0:00\nSo we left [0:02]\nThen\nUnknown Speaker  0:05\nNo"), "0Anna 5(unexplained)");
    assert_eq!(turns("0,1,Anna\n1,2,anna.\n2,3,Ben Jr.\n"), "0Anna 1anna 2Ben Jr.");
}

#[test]
fn a_code_page_is_read() {
    let studio = Studio::empty();
    for (bytes, name) in [
        (&b"Ren\xe9e: Un caf\xe9, o\xf9 \xe7a ?"[..], "Renée"),
        (b"\xc0\xed\xed\xe0: \xcf\xf0\xe8\xe2\xe5\xf2", "Анна"),
    ] {
        studio.write("talk.srt", [b"0:00 --> 0:04\n", bytes].concat());
        assert_eq!(Labels::open(studio.path("talk.srt"), "talk".as_ref(), None).unwrap().names(), [name]);
    }
}

#[test]
fn single_words_are_joined_into_turns() {
    let word =
        |start: f64, speaker: u8| format!(r#"{{"start": {start}, "end": {}, "speaker": {speaker}}}"#, start + 0.2);
    let text = format!(r#"{{"words": [{}]}}"#, [word(0.0, 0), word(0.3, 0), word(0.6, 1), word(3.0, 1)].join(","));
    assert_eq!(fitted(&text, 9.0).unwrap(), "0.000\t0.500\tspeaker0\n0.600\t0.800\tspeaker1\n3.000\t3.200\tspeaker1\n");
}

#[test]
fn timecode_needs_its_frame_rate() {
    let end = |timecode: &str, rate: f64| {
        open(&format!("00:00:00:00,{timecode},a\n"), Some(rate)).unwrap().iter().next().unwrap().0.end()
    };
    for (timecode, rate, frames, true_rate) in [
        ("00:01:00:12", 25.0, 1512.0, 25.0),
        ("00:01:00:00", 23.976, 1440.0, 24_000.0 / 1001.0),
        ("00:10:00:00", 29.97, 18_000.0, 30_000.0 / 1001.0),
        ("00:01:00;02", 29.97, 1800.0, 30_000.0 / 1001.0),
        ("00;10;00;00", 29.97, 17_982.0, 30_000.0 / 1001.0),
    ] {
        assert!((end(timecode, rate) - frames / true_rate).abs() < 1e-9, "{timecode}");
    }
    let from_one_hour = "01:00:02:00,01:00:04:00,a\n";
    assert_eq!(open(from_one_hour, None).unwrap_err().kind(), ErrorKind::NoFrameRate);
    assert!(open("00:00:00:00,00:00:01:27,a\n", Some(25.0)).is_err());
    let mut labels = open(from_one_hour, Some(25.0)).unwrap();
    assert_eq!((labels.fit(60.0).unwrap().hours_dropped, labels.to_audacity().as_str()), (1, "2.000\t4.000\ta\n"));
}

#[test]
fn a_last_turn_is_cut_but_labels_of_another_recording_are_refused() {
    assert_eq!(fitted("0,15,a\n15,21,b\n20.5,21,a\n", 20.0).unwrap(), "0.000\t15.000\ta\n15.000\t20.000\tb\n");
    for text in ["0,5000,a\n5000,20000,b\n", "0,10,a\n10,60,b\n", "0,10,a\n23,24,b\n", "20,21,a\n"] {
        assert_eq!(fitted(text, 20.0).unwrap_err().kind(), ErrorKind::OutsideRecording, "{text}");
    }
    // A transcript that stops early gives its last speaker only the time of the words.
    assert!(fitted("A  0:00\nSo\nB  0:10\nOne two three four five\n", 600.0).unwrap().ends_with("10.000\t12.000\tB\n"));
}

#[test]
fn what_names_nobody_or_is_damaged_says_so() {
    for (text, cause) in [
        ("1\n0:00,000 --> 0:04,000\nWell, yes: it was.\n\n2\n0:04,000 --> 0:08,000\nNo.\n", "who speaks"),
        ("1\n0:00,000 --> 0:04,000\nA: So\n\n2\n0:04,000 --> 0:o8,000\nB: No\n", "line 6"),
        (r#"{"segments": [{"start": 0, "end": 4, "text": "Yes."}]}"#, "who speaks"),
        (r#"{"segments": [{"start": 5, "end": 4, "speaker": "a"}]}"#, "segment 1"),
        (r#"[{"start": 0, "end": 4, "speaker": "a"}, {"start": null, "end": 8, "speaker": "b"}]"#, "segment 2"),
        (r#"{"segments": [{"start": 0, "#, "damaged JSON"),
        ("A  0:10\nSo\nB  0:05\nNo\n", "line 1: the range 0:10-0:05 is reversed"),
        ("Start (samples),End (samples),Name\n0,64000,a\n", "line 2: \"0\" is in samples"),
        ("\"ooTextFile\"\n\"TextGrid\"\n0 9 1", "cut off"),
    ] {
        let message = open(text, None).unwrap_err().to_string();
        assert!(message.contains("turns.txt") && message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn one_name_is_one_source_and_a_remark_is_none() {
    let text =
        "0,2,Zo\u{eb}_Lee\n2,4,zoe\u{308} lee\n4,8,ZO\u{cb}  LEE\n1,3,(doubtful)\n6,7,(Unexplained)\n9,10,(a) or (b)\n";
    let labels = open(text, None).unwrap();
    assert_eq!(labels.names(), ["Zo\u{eb}_Lee", "(a) or (b)"]);
    assert_eq!(labels.alone("zo\u{eb} lee"), [Span::new(0.0, 6.0).unwrap(), Span::new(7.0, 8.0).unwrap()]);
}
