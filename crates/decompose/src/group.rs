//! Components that belong to one source.

use std::str::FromStr;

use separate_base::{Error, Result, check_distinct, ensure};

use crate::MOST_COMPONENTS;

/// Components under one name. Written `violin=1,3,5-8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// What the track is called.
    pub name: String,
    /// Counted from 1.
    pub components: Vec<usize>,
}

impl FromStr for Group {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |word: &str| word.trim().parse().ok().filter(|number| (1..=MOST_COMPONENTS).contains(number));
        let range = |part: &str| {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
        };
        let group = text.rsplit_once('=').and_then(|(name, list)| {
            let ranges: Vec<_> = list.split(',').map(range).collect::<Option<_>>()?;
            Some(Self { name: name.trim().to_owned(), components: ranges.into_iter().flatten().collect() })
        });
        group.ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a name and components from 1, such as violin=1,3,5-8"))
        })
    }
}

/// Groups that hold each of `rank` components once: those given and the rest, or else one for each component.
pub(super) fn complete(given: &[Group], rank: usize) -> Result<Vec<Group>> {
    if given.is_empty() {
        let digits = rank.to_string().len();
        return Ok((1..=rank)
            .map(|k| Group { name: format!("component-{k:0digits$}"), components: vec![k] })
            .collect());
    }
    let mut rest: Vec<usize> = (1..=rank).collect();
    for Group { name, components } in given {
        ensure!(!name.is_empty() && !components.is_empty(), "a group needs a name and a component");
        for component in components {
            ensure!((1..=rank).contains(component), "{name} has component {component}, but the rank is {rank}");
            ensure!(rest.contains(component), "component {component} is named twice");
            rest.retain(|other| other != component);
        }
    }
    let rest = (!rest.is_empty()).then(|| Group { name: "rest".into(), components: rest });
    let groups: Vec<Group> = given.iter().cloned().chain(rest).collect();
    check_distinct(groups.iter().map(|group| group.name.as_str()))?;
    Ok(groups)
}
