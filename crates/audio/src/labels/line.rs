//! The marks in one line of a cue that may say who speaks.

const MOST_WORDS: usize = 20;
const DASHES: [char; 4] = ['-', '–', '—', '>'];
const SENTENCE_ENDS: [char; 7] = ['.', '?', '!', '…', '。', '？', '！'];
/// What subtitles put where a name would be, to describe a sound.
const SOUNDS: &str = "applause blank_audio chuckles coughs coughing crosstalk inaudible laugh laughing laughs laughter \
    music music_playing noise overlapping pause sighs silence sound unintelligible";

/// A way to mark a speaker in the text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// `Anna: Hello`
    Prefix,
    /// `[Anna] Hello` or `(Anna) Hello`
    Bracket,
    /// The name alone on the cue's first line.
    Heading,
}

/// Text without its markup.
pub(super) struct Line {
    /// The names in WebVTT's `<v Anna>` and `<v.loud Anna>`.
    pub voices: Vec<String>,
    /// Whether it opens with the dash or the arrows that show that someone else speaks.
    pub dashed: bool,
    pub text: String,
}

impl Line {
    pub(super) fn new(marked_up: &str) -> Self {
        let (mut voices, mut plain, mut rest) = (Vec::new(), String::new(), marked_up);
        while let Some(start) = rest.find(['<', '{']) {
            let close = if rest[start..].starts_with('<') { '>' } else { '}' };
            let Some((tag, after)) = rest[start + 1..].split_once(close) else { break };
            let voice = tag.split_once([' ', '\t']).filter(|(kind, _)| *kind == "v" || kind.starts_with("v."));
            voices.extend(voice.map(|(_, name)| unescaped(name)).filter(|name| !name.is_empty()));
            plain.push_str(&rest[..start]);
            rest = after;
        }
        let plain = unescaped(&(plain + rest)).replace('*', "");
        Self { voices, dashed: plain.starts_with(DASHES), text: undashed(&plain).to_owned() }
    }

    /// Whether anything is said in it: not `[music]`, a song's notes or a lone dash.
    pub(super) fn is_speech(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
            && !self.text.starts_with('♪')
            && !bracket(&self.text).is_some_and(|(_, rest)| rest.is_empty())
    }

    /// What follows each of its sentences but the last, and whether a dash opens that.
    pub(super) fn later_sentences(text: &str) -> impl Iterator<Item = (&str, bool)> {
        let rests = text.match_indices(SENTENCE_ENDS).map(|(at, end)| text[at + end.len()..].trim_start());
        rests.map(|rest| (undashed(rest), rest.starts_with(DASHES))).filter(|(rest, _)| !rest.is_empty())
    }
}

impl Style {
    /// What may be a name at the start of `text`, and the words after it.
    pub(super) fn split(self, text: &str) -> Option<(&str, &str)> {
        let (name, words) = match self {
            Self::Prefix => prefix(text)?,
            Self::Bracket => bracket(text)?,
            Self::Heading => (!text.ends_with([',', '…']) && !text.contains(':')).then_some((text, ""))?,
        };
        could_be_name(name).then_some((name.trim(), words.trim()))
    }
}

fn prefix(text: &str) -> Option<(&str, &str)> {
    // A name is short, and the search must not be as long as a line of many sentences.
    let (at, colon) = text.char_indices().take(200).find(|(_, letter)| [':', '：'].contains(letter))?;
    let (name, rest) = (&text[..at], &text[at + colon.len_utf8()..]);
    // The colon of `at 10:30` or of an address is no prefix.
    let is_digit = |letter: char| letter.is_ascii_digit();
    if (name.ends_with(is_digit) && rest.starts_with(is_digit)) || rest.starts_with("//") {
        return None;
    }
    match bracket(name) {
        Some((inside, "")) => Some((inside, rest)),
        Some((_, after)) => Some((after, rest)),
        None => Some((name, rest)),
    }
}

/// What is in the bracket that opens a text, and what follows it.
fn bracket(text: &str) -> Option<(&str, &str)> {
    let (open, close) = [('[', ']'), ('(', ')')].into_iter().find(|(open, _)| text.starts_with(*open))?;
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        depth += i32::from(letter == open) - i32::from(letter == close);
        if depth == 0 {
            return Some((text[1..at].trim_end_matches(':'), text[at + 1..].trim()));
        }
    }
    None
}

pub(super) fn could_be_name(text: &str) -> bool {
    (1..=MOST_WORDS).contains(&text.split_whitespace().count())
        && text.contains(char::is_alphanumeric)
        && !text.contains(['?', '!', '。', '，', '♪'])
        && !is_sound(text)
}

pub(super) fn is_sound(text: &str) -> bool {
    let key = separate_base::name_key(text);
    SOUNDS.split(' ').any(|sound| sound == key)
}

fn undashed(text: &str) -> &str {
    text.trim_start_matches(|letter: char| DASHES.contains(&letter) || letter.is_whitespace())
}

/// With its character references decoded, and without the marks that set the direction of writing.
fn unescaped(text: &str) -> String {
    html_escape::decode_html_entities(text).replace(['\u{200e}', '\u{200f}'], "").trim().to_owned()
}
