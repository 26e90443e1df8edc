//! Telling names from ordinary words, and which spellings are one person.

use std::collections::{HashMap, HashSet};

use separate_base::name_key;

use super::UNEXPLAINED;
use super::label::Label;
use super::line::is_sound;
use super::naming::SHARED;

/// Words of a name, or of the firm after it, that need no capital.
const PARTICLES: &str = "al and at bin da de del den der di do dos du e el for from la le of the van von y";
/// English words that open a sentence, and hardly ever a name.
const OPENERS: &str = "a actually also an and anyway as at basically because but finally first for he he's here here's \
    his honestly how i i'll i'm if imagine in it it's let let's like listen look my next no note now oh ok okay one our \
    plus remember second see she so that that's the their then there there's they think third this to warning we well \
    what when which yeah yes you your";
/// What scripts put in brackets after a name, beside sounds.
const DIRECTIONS: &str = "cont cont'd contd continued continuing off off-screen o.c. o.s. v.o. vo voiceover whispering";
/// What programs call speech that they could give to no one.
const NOBODY: &str = "unknown unknown_speaker speaker_unknown unidentified unidentified_speaker unassigned";

/// What a possible name is taken for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Name,
    Words,
    Unclear,
}

/// All that stands where a name would, in one file.
#[derive(Default)]
pub(super) struct Census {
    /// By the name without its aside.
    entries: HashMap<String, Entry>,
    /// How often each whole spelling occurs.
    spellings: HashMap<String, usize>,
    /// The names that the format itself marks.
    certain: HashSet<String>,
}

#[derive(Default)]
struct Entry {
    name: String,
    count: usize,
    /// How often what follows opens like a sentence, with no small letter.
    sentences: usize,
    opens_cue: bool,
}

/// The verdicts on a file's possible names.
pub(super) struct Names {
    verdicts: HashMap<String, Verdict>,
    spellings: HashMap<String, usize>,
}

impl Census {
    pub(super) fn add_certain(&mut self, name: &str) {
        self.certain.insert(bare_key(name));
        *self.spellings.entry(name_key(name)).or_default() += 1;
    }

    pub(super) fn add(&mut self, name: &str, words: &str, opens_cue: bool) {
        *self.spellings.entry(name_key(name)).or_default() += 1;
        let entry = self.entries.entry(bare_key(name)).or_default();
        entry.name = without_aside(name).0.to_owned();
        entry.count += 1;
        // The capital of `I` shows nothing.
        let goes_on = words.starts_with(char::is_lowercase)
            || (is_wordy(&entry.name) && (words.starts_with("I ") || words.starts_with("I'")));
        entry.sentences += usize::from(!goes_on);
        entry.opens_cue |= opens_cue;
    }

    /// `all_named` says whether every cue opens with a possible name.
    pub(super) fn judge(self, all_named: bool) -> Names {
        let usual: Vec<&Entry> =
            self.entries.values().filter(|entry| entry.count > 1 && !is_wordy(&entry.name)).collect();
        let total: usize = self.entries.values().map(|entry| entry.count).sum();
        let has_sentences = self.entries.values().any(|entry| entry.sentences > 0) || !self.certain.is_empty();
        let shouts = usual.len() > 1 && usual.iter().all(|entry| is_shouted(&entry.name));
        let has_small_names = usual.iter().any(|entry| is_small(&entry.name))
            || !self.entries.values().any(|entry| is_capitalised(&entry.name) && !is_wordy(&entry.name));

        let mut verdicts = HashMap::new();
        for (key, Entry { name, count, sentences, opens_cue }) in &self.entries {
            // Whether what follows it starts as the file's turns do, and whether a cue would be nameless without it.
            let (fits, is_needed) = (*sentences > 0 || !has_sentences, all_named && *opens_cue);
            let is_one_word = name.chars().all(char::is_alphabetic);
            let is_likely =
                self.certain.is_empty() && (fits || (is_needed && !is_one_word)) && (!shouts || is_shouted(name));
            let is_name = match *count {
                _ if is_among(NOBODY, key) => true,
                1 if is_wordy(name) => false,
                1 => is_likely && (is_capitalised(name) || (is_small(name) && (has_small_names || is_needed))),
                _ if is_wordy(name) => 10 * count >= total && (*sentences > 0 || (is_needed && is_small(name))),
                _ => is_capitalised(name) || fits || is_needed,
            };
            let may_be_name = !is_wordy(name) && (fits || is_capitalised(name) || (is_small(name) && *opens_cue));
            let verdict = match (is_name, may_be_name) {
                (true, _) => Verdict::Name,
                (_, true) => Verdict::Unclear,
                _ => Verdict::Words,
            };
            verdicts.insert(key.clone(), verdict);
        }
        verdicts.extend(self.certain.into_iter().map(|key| (key, Verdict::Name)));
        Names { verdicts, spellings: self.spellings }
    }
}

impl Names {
    pub(super) fn verdict(&self, name: &str) -> Verdict {
        self.verdicts.get(&bare_key(name)).copied().unwrap_or(Verdict::Words)
    }

    /// `ANNA (laughing)` is Anna. `Sam (Sales)` and `Sam (Legal)` are two people, and so are `Sam` and `Sam (2)`.
    pub(super) fn person<'a>(&self, name: &'a str) -> &'a str {
        let (bare, aside) = without_aside(name);
        let count = |spelling: &str| self.spellings.get(&name_key(spelling)).copied().unwrap_or(0);
        let is_passing = is_sound(aside)
            || is_among(DIRECTIONS, &aside.to_lowercase().replace('’', "'"))
            || (is_small(aside) && !aside.contains('/') && count(name) == 1)
            || (count(bare) > 0 && !aside.contains(char::is_numeric));
        if is_passing { bare } else { name }
    }
}

/// Gives `Anna.` to `Anna` if the file has both, and makes a remark of speech that is nobody's.
///
/// `Anna + Ben`, as in a transcript that was named here, goes to both.
pub(super) fn settle(labels: &mut Vec<Label>) {
    let keys: HashSet<String> = labels.iter().map(|label| name_key(&label.name)).collect();
    for label in std::mem::take(labels) {
        match label.name.split(SHARED).all(|name| keys.contains(&name_key(name))) {
            true => labels.extend(label.name.split(SHARED).map(|name| Label { name: name.to_owned(), ..label })),
            false => labels.push(label),
        }
    }
    for label in labels {
        let bare = label.name.trim_end_matches(['.', ',', ':', ';', ' ']);
        if is_among(NOBODY, &name_key(bare)) {
            label.name = UNEXPLAINED.to_owned();
        } else if keys.contains(&name_key(bare)) {
            label.name.truncate(bare.len());
        }
    }
}

/// A name without the bracket at its end, and what is in that.
fn without_aside(name: &str) -> (&str, &str) {
    let opened = name.strip_suffix([')', ']']).and_then(|name| name.split_once(['(', '[']));
    opened.map(|(bare, aside)| (bare.trim(), aside)).filter(|(bare, _)| !bare.is_empty()).unwrap_or((name, ""))
}

/// What all spellings of one name have in common.
pub(super) fn bare_key(name: &str) -> String {
    name_key(without_aside(name).0.trim_end_matches('.'))
}

/// Whether every word has a capital or no case, but for those like `van` and `(she/her)`.
pub(super) fn is_capitalised(name: &str) -> bool {
    let mut words = without_aside(name).0.split_whitespace();
    !is_small(name)
        && words.all(|word| !(word.starts_with(char::is_lowercase) && is_small(word)) || is_among(PARTICLES, word))
}

fn is_small(name: &str) -> bool {
    name.contains(char::is_lowercase) && !name.contains(char::is_uppercase)
}

fn is_shouted(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// Whether it opens as a sentence does, like `My point` or `Look`, and unlike `The Host` or `A`.
fn is_wordy(name: &str) -> bool {
    let first = name.split_whitespace().next().unwrap_or("").trim_end_matches(',').to_lowercase().replace('’', "'");
    let is_title = name.contains(char::is_whitespace) && is_capitalised(name);
    is_among(OPENERS, &first) && !is_title && !is_shouted(name) && name.len() > 1
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}
