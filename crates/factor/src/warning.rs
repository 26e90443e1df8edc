//! What the user should know before trusting a fit.

use std::fmt;

/// A reason to doubt a fit.
///
/// It displays as a sentence that names no flag or button. A front end adds its own advice.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The loss was still falling after this many iterations.
    NotConverged(usize),
    /// The data chose this rank, which is the most that was tried.
    RankAtLimit(usize),
    /// Some components add nothing to DH.
    EmptyComponents { empty: usize, rank: usize },
    /// This many rows hold no value.
    BlankRows(usize),
    /// This many columns hold no value.
    BlankColumns(usize),
    /// Restarts that fit equally well found different `components`, counted from 1, at up to so many `degrees` apart.
    NotUnique { components: Vec<usize>, degrees: f64 },
    /// No other restart fitted as well as the best, so nothing says whether its components are unique.
    BestNotRepeated,
    /// This many components are mostly a smooth background.
    SharedBackground(usize),
    /// Making the amounts add up to one raised the misfit much.
    NotSummingToOne { before: f64, after: f64 },
    /// The chains disagree about DH, with this R-hat.
    ProductNotMixed(f64),
    /// The chains disagree about D and H, with this R-hat.
    FactorsNotMixed(f64),
    /// The chains disagree about a kernel's length or a link's shape.
    SettingNotMixed { setting: String, r_hat: f64 },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NARROW: &str = "so those intervals may be too narrow; draw more samples";
        match self {
            Self::NotConverged(iterations) => write!(f, "the loss was still falling after {iterations} iterations"),
            Self::RankAtLimit(rank) => write!(f, "the rank reached the most that was tried, {rank}"),
            Self::EmptyComponents { empty, rank } => write!(f, "{empty} of the {rank} components are empty"),
            Self::BlankRows(count) => write!(f, "rows with no value: {count}. Their fit means nothing"),
            Self::BlankColumns(count) => write!(f, "columns with no value: {count}. Their fit means nothing"),
            Self::NotUnique { components, degrees } => {
                let numbers: Vec<String> = components.iter().map(usize::to_string).collect();
                let which = if numbers.len() == 1 { "component" } else { "components" };
                write!(
                    f,
                    "the components are not unique: restarts that fit equally well differ by up to {degrees:.0}° in {which} {}",
                    numbers.join(", ")
                )
            }
            Self::BestNotRepeated => {
                write!(f, "no other restart fitted as well as the best, so better or different components may exist")
            }
            Self::SharedBackground(count) => {
                write!(f, "{count} components are mostly a smooth background, which can hide the true spectra")
            }
            Self::NotSummingToOne { before, after } => {
                write!(
                    f,
                    "the amounts do not add up to one: making them do so raised the misfit from {before:.3e} to {after:.3e}"
                )
            }
            Self::ProductNotMixed(r_hat) => {
                write!(f, "the chains disagree about the product (R-hat {r_hat:.2}), {NARROW}")
            }
            Self::SettingNotMixed { setting, r_hat } => {
                write!(f, "the chains disagree about the {setting} (R-hat {r_hat:.2}), {NARROW}")
            }
            Self::FactorsNotMixed(r_hat) => {
                write!(f, "the chains disagree about the factors (R-hat {r_hat:.2}), {NARROW}")
            }
        }
    }
}
