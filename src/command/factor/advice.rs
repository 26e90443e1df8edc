//! The library's notices and warnings, with the flags that answer them.

use std::fmt::Display;

use crate::factor::{Settings, Warning};
use crate::table::Notice;

pub fn on_notice(notice: &Notice) -> String {
    let advice = match notice {
        Notice::NumbersAsHeader(_) => "pass --header no if it is data",
        Notice::PossibleHeader(_) => "pass --header yes if it names the columns",
        Notice::NumbersAsRowNames(_) => "pass --row-names no if it is data",
        Notice::PossibleRowNames => "pass --row-names yes if it names the rows",
        Notice::LabelsSkipped { first_holds_names: true, .. } => "pass --row-names yes to read it as data",
        Notice::LabelsSkipped { .. } => "pass --row-names no to read it as data",
        Notice::PossibleThousands(_) => "pass --decimal comma if points mark thousands",
        Notice::VariableChosen { .. } => "--variable NAME chooses another",
        Notice::SheetChosen { .. } => "--sheet NAME chooses another",
        _ => "",
    };
    joined(notice, advice)
}

pub fn on_warning(warning: &Warning, settings: &Settings) -> String {
    let advice = match warning {
        Warning::NotConverged(_) => "raise --iterations",
        Warning::RankAtLimit(_) => "raise --max-rank",
        Warning::NotUnique { .. } if settings.min_volume.is_some() => {
            "try a lower --rank, or more weight for --min-volume"
        }
        Warning::NotUnique { .. } if settings.dictionary.is_some() => "try a lower --rank",
        Warning::NotUnique { .. } => {
            "try --min-volume, a lower --rank, or a --dictionary of the components that you know"
        }
        Warning::SharedBackground(_) if settings.min_volume.is_some() => "try --baseline in place of --min-volume",
        Warning::SharedBackground(_) => "try --baseline",
        Warning::BestNotRepeated => "raise --restarts, or lower --rank",
        _ => "",
    };
    joined(warning, advice)
}

fn joined(fact: impl Display, advice: &str) -> String {
    if advice.is_empty() { fact.to_string() } else { format!("{fact}; {advice}") }
}
