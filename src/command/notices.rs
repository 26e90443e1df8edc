//! The library's notices, in the words of the command line.

use std::path::Path;

use super::ui;
use crate::Clock;
use crate::audio::Container;
use crate::workflow::{Advice, Doubt, Notice, Request, WhyFast};

/// Prints a notice. `models` are the models as the user named them, for advice that repeats them.
pub fn tell(notice: &Notice, models: &[String]) {
    ui::notice(words(notice, models));
}

/// Prints a notice about a request, with advice that the request has not taken already.
pub fn tell_about(request: &Request, notice: &Notice) {
    advise(words(notice, &request.models), advice(request, notice));
}

/// The same while a `recording` of a batch is being separated. A table is headed by its name.
pub fn tell_during(request: &Request, recording: Option<&Path>, notice: &Notice) {
    if let (Some(recording), Notice::Speakers { .. } | Notice::Forecast { .. }) = (recording, notice) {
        ui::notice(format_args!("{}:", recording.display()));
    }
    tell_about(request, notice);
}

pub fn advise(words: String, advice: Option<&str>) {
    ui::notice(words + &advice.map_or(String::new(), |advice| format!("; {advice}")));
}

/// The advice on a notice about files of this kind.
pub fn on_container(notice: &Notice, container: Container) -> Option<&'static str> {
    let is_lost = matches!(notice, Notice::Lost { .. }) && container == Container::Flac;
    is_lost.then_some("--format wav keeps all of a floating-point recording")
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
        Notice::Sound { notice: crate::audio::Notice::OtherTracks { .. }, .. } => {
            format!("{notice}; --track chooses another")
        }
        Notice::Doubt { .. } => format!("unsure: {notice}"),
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
        _ => notice.to_string(),
    }
}

fn advice(request: &Request, notice: &Notice) -> Option<&'static str> {
    let is_marked = !request.sources.is_empty() || request.labels.is_some();
    let is_counted = request.speakers.is_some() || !request.names.is_empty();
    let doubt = match notice {
        Notice::Doubt { doubt, .. } => doubt,
        Notice::TurnsNotFollowed { labels: Some(_), .. } | Notice::LabelsTaken { exact: false, .. }
            if request.guide.is_none() =>
        {
            return Some("give it to --guide too, and a source that it has alone gets the sound whole");
        }
        Notice::UnlikeExamples(_) if !is_marked => return Some("--source with stretches of it, or --rest, may help"),
        _ => return on_container(notice, request.job.container),
    };
    Some(match doubt {
        Doubt::Alike { .. } if is_counted || is_marked => "listen to both",
        Doubt::Alike { .. } => "listen to both, and give --speakers if the count is wrong",
        Doubt::TwoPeople { .. } => "try again with one more person",
        Doubt::UnknownVoice { .. } => "name it as one more source",
        Doubt::LittleSpeech { .. } | Doubt::Fewer { .. } if !is_marked => "marking each person with --source helps",
        Doubt::Absent { .. } if !is_marked => "if they are there, mark each person with --source",
        Doubt::NotTalk if !is_marked => "mark each instrument with --source, or try `separate decompose`",
        Doubt::Stretches { .. } if !request.job.for_report => "--report shows them",
        _ => return None,
    })
}
