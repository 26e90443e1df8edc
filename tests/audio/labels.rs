//! Label files as people save them.

use separate::Labels;

use crate::studio::Studio;

pub const SPELLINGS: [&str; 18] = [
    "start,,end,name\nms,,ms,-\n1500,,62000,Anna Lee\n#63000,,64000,ben\n70000,,75250,ben\n",
    "\t1.5\t62\t\tAnna Lee\n\t70\t75.25\t\tben\n",
    "1.500000\t62.000000\tAnna Lee\n70\t75.25\tben\n",
    "1,500000\t62,000000\tAnna Lee\r\n\\\t100.0\t2000.0\r\n65\t65\tcough\r\n70,0\t75,25\tben\r\n",
    "\u{feff}start,end,name\n1.5,62,Anna Lee\n\n,,\n70,75.25,ben",
    "Interview, 3 May\n\nSpeaker;From;To;Notes\nAnna Lee;0:01,5;1:02;\"laughs; twice\"\nben;0:01:10;00:01:15,250;\n",
    "sep=;\rSTART;END;LABEL\r1.5;62;Anna Lee\r70;75.25;ben\r",
    "\"start\",\"end\",\"name\"\n\"1,5\",\"62\",\"Anna Lee\"\n\"70\",\"75,25\",\"ben\"\n",
    "# who talks\n1.5   62     Anna  Lee\n70    75.25  ben\n",
    "Anna Lee, 1.5s, 62s\nben, 70s, 75.25s\n",
    ",start_ms,end_ms,speaker,text\n0,1500,62000,Anna Lee,hello\n1,70000,75250,ben,hi\n",
    "Name\tStart\tDuration\tType\nAnna Lee\t0:01.500\t1:00.500\tCue\nben\t1:10.000\t0:05.250\tCue\n",
    "#,Name,Start,End,Length\nR1,Anna Lee,0:01.500,1:02.000,1:00.500\nR2,ben,1:10.000,1:15.250,0:05.250\n",
    "Anfang;Ende;Sprecher\n1,5;62;Anna Lee\n70;75,25;ben\n",
    "start|end|who\n1.5|62|Anna Lee\nstart|end|who\n70|75.25|ben\n",
    "SPEAKER talk 1 1.5 60.5 <NA> <NA> Anna Lee <NA> <NA>\n;; a remark\nspeaker\ttalk\t1\t70\t5.25\t<NA>\t<NA>\tben\t<NA>\n",
    "SPEAKER other 1 0 9 <NA> <NA> x <NA> <NA>\nSPEAKER talk 1 1.5 60.5 <NA> <NA> Anna Lee <NA> <NA>\nSPEAKER talk 1 70 5.25 <NA> <NA> ben <NA> <NA>\n",
    "SPEAKER my talk 1 1.5 60.5 <NA> <NA> Anna Lee <NA> <NA>\nSPEAKER my talk 1 70 5.25 <NA> <NA> ben <NA> <NA>\n",
];

fn open(bytes: impl AsRef<[u8]>) -> separate::Result<Labels> {
    let studio = Studio::empty();
    studio.write("turns.txt", bytes);
    Labels::open(studio.path("turns.txt"), "folder/talk.wav".as_ref(), None)
}

#[test]
fn every_spelling_gives_the_same_labels() {
    let utf16: Vec<u8> = format!("\u{feff}{}", SPELLINGS[2]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in SPELLINGS.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let text = String::from_utf8_lossy(bytes);
        let labels = open(bytes).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(labels.to_audacity(), "1.500\t62.000\tAnna Lee\n70.000\t75.250\tben\n", "{text}");
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_named_with_its_line() {
    let cases = [
        ("1,2,a\n\n\n5,3,b\n", "line 4: the range 0:05-0:03 is reversed"),
        ("1,2,a\n3,four,b\n", "line 2: \"four\" is not a time"),
        ("1,tw0,a\n3,4,b\n", "line 1: \"tw0\" is not a time"),
        ("1,2,a\n3,4,\n", "line 2: the label 0:03-0:04 has no name"),
        ("1,2,a\n#VALUE!,4,b\n", "line 2: \"#VALUE!\" is not a time"),
        ("1,5,2,5,a\n", "line 1: cannot tell"),
        ("start,end,name\n1,5,2,5,a\n", "line 2: 5 columns"),
        ("SPEAKER a 1 0 9 <NA> <NA> x <NA> <NA>\nSPEAKER b 1 0 9 <NA> <NA> x <NA> <NA>\n", "none is named \"talk\""),
        ("a shopping list\n", "no labelled stretch"),
    ];
    for (text, cause) in cases {
        let message = open(text).unwrap_err().to_string();
        assert!(message.contains("turns.txt") && message.contains(cause), "{text}: {message}");
    }
}
