//! The library's notices, in the words of the command line.

use separate::Clock;
use separate::workflow::{Advice, Doubt, Notice, WhyFast};

use crate::ui;

/// Prints a notice. `models` are the models as the user named them, for advice that repeats them.
pub fn tell(notice: &Notice, models: &[String]) {
    ui::notice(words(notice, models));
}

pub fn words(notice: &Notice, models: &[String]) -> String {
    let refine =
        |more: &str| format!("{notice}; `separate refine --models {}{more}` does much better", models.join(","));
    match notice {
        Notice::Speakers { speakers, overlap_seconds, .. } => {
            let mut rows = Vec::new();
            for speaker in speakers {
                let times: Vec<String> = speaker.heard_at.iter().map(ToString::to_string).collect();
                rows.push(vec![speaker.name.clone(), Clock(speaker.seconds.round()).to_string(), times.join("  ")]);
            }
            if speakers.len() > 1 {
                rows.push(vec!["(at once)".into(), Clock(overlap_seconds.round()).to_string(), String::new()]);
            }
            ui::table(&["speaker", "talks for", "hear them at"], rows)
        }
        Notice::Sound { notice: separate::audio::Notice::OtherTracks { .. }, .. } => {
            format!("{notice}; --track chooses another")
        }
        Notice::TurnsNotFollowed { labels: Some(_), .. } => {
            format!("{notice}; give it to --guide too, and a source that it has alone gets the sound whole")
        }
        Notice::Lost { .. } => format!("{notice}; --format wav keeps it all"),
        Notice::Doubt { doubt, .. } => format!("unsure: {notice}{}", remedy(doubt)),
        Notice::TrainingRefiner { kept: true, .. } => format!("{notice}; --quality fast does without"),
        Notice::TrainingRefiner { kept: false, .. } => {
            format!("{notice}; --quality fast does without\npass --save to keep it, with the models, for the next run")
        }
        Notice::Forecast { sources, optimistic, .. } => {
            let basis =
                if *optimistic { "optimistic: too few examples to keep any out" } else { "on examples kept out" };
            let mut rows = Vec::new();
            for source in sources {
                let (fast, best) = (format!("{:.1} dB", source.fast_db), format!("{:.1} dB", source.best_db));
                rows.push(vec![source.name.clone(), fast, best]);
            }
            format!(
                "expected improvement where the sources overlap ({basis} of training)\n{}",
                ui::table(&["source", "fast", "best"], rows)
            )
        }
        Notice::Advice(Advice::RefinerWorse) => format!("{notice}, so only --quality best uses it"),
        Notice::UsingDictionaries(WhyFast::NoRefiner) => refine(""),
        Notice::UsingDictionaries(WhyFast::NoCausalRefiner) => refine(" --causal"),
        Notice::UsingDictionaries(WhyFast::NoRefinerForDelay) => {
            format!("{notice}; --quality best trains a refiner for this delay, which does much better")
        }
        Notice::UnlikeExamples(_) => format!("{notice}; --source with stretches of it, or --rest, may help"),
        _ => notice.to_string(),
    }
}

fn remedy(doubt: &Doubt) -> &'static str {
    match doubt {
        Doubt::Alike { .. } => "; listen to both, and give --speakers if the count is wrong",
        Doubt::TwoPeople { .. } => "; try one more in --speakers",
        Doubt::UnknownVoice { .. } => "; add it with --source",
        Doubt::LittleSpeech { .. } => "; marking each person with --source helps",
        Doubt::NotTalk => "; mark each instrument with --source, or try `separate decompose`",
        Doubt::Stretches { .. } => "; --report shows them",
        _ => "",
    }
}
