//! The library's notices and warnings, with the flags that answer them.

use std::fmt::Display;

use separate::factor::Warning;
use separate::table::Notice;

pub fn on_notice(notice: &Notice) -> String {
    let advice = match notice {
        Notice::NumbersAsHeader(_) => "pass --header no if it is data",
        Notice::PossibleHeader(_) => "pass --header yes if it names the columns",
        Notice::NumbersAsRowNames(_) => "pass --row-names no if it is data",
        Notice::PossibleRowNames => "pass --row-names yes if it names the rows",
        _ => "",
    };
    joined(notice, advice)
}

pub fn on_warning(warning: &Warning) -> String {
    let advice = match warning {
        Warning::NotConverged(_) => "raise --iterations",
        Warning::RankAtLimit(_) => "raise --max-rank",
        _ => "",
    };
    joined(warning, advice)
}

fn joined(fact: impl Display, advice: &str) -> String {
    if advice.is_empty() { fact.to_string() } else { format!("{fact}; {advice}") }
}
