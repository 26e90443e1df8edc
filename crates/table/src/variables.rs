//! Choosing the matrix in a file that holds several variables, and finding its names among the others.

use std::collections::HashSet;
use std::path::Path;

use separate_base::{Error, ErrorKind, Result};

use super::array::Array;
use super::heading::is_label;
use super::{Notice, Sparse, Table, Values};

/// What a variable holds.
pub(super) enum Content {
    Array(Array),
    Sparse(Sparse),
    Text(Vec<String>),
}

/// A named part of a file, which is read only if it is needed.
pub(super) struct Variable {
    pub name: String,
    /// The number of entries or strings.
    pub size: usize,
    pub is_text: bool,
    pub load: Box<dyn FnOnce() -> Result<Content>>,
}

impl Variable {
    /// A variable that has been read already.
    pub fn loaded(name: String, content: Content) -> Self {
        let size = match &content {
            Content::Array(array) => array.values.len(),
            Content::Sparse(sparse) => sparse.shape()[0].saturating_mul(sparse.shape()[1]),
            Content::Text(strings) => strings.len(),
        };
        Self { name, size, is_text: matches!(content, Content::Text(_)), load: Box::new(|| Ok(content)) }
    }

    /// The name without those of the structures or groups around it.
    fn short_name(&self) -> &str {
        self.name.rsplit_once(['.', '/']).map_or(&self.name, |(_, last)| last)
    }

    pub fn into_table(self, path: &Path) -> Result<Table> {
        match (self.load)()? {
            Content::Array(array) => array.into_table(path),
            Content::Sparse(sparse) => Ok(Table::unnamed(Values::Sparse(sparse))),
            Content::Text(_) => Err(Error::malformed(path, format!("{:?} holds text", self.name))),
        }
    }
}

/// The place of the part that is `wanted`, or else of the first largest. `parts` holds each one's name and size.
pub(super) fn pick(path: &Path, parts: &[(&str, usize)], wanted: Option<&str>) -> Result<usize> {
    let Some(largest) = (0..parts.len()).rev().max_by_key(|&at| parts[at].1) else {
        return Err(Error::malformed(path, "found no matrix of numbers"));
    };
    let Some(wanted) = wanted else { return Ok(largest) };
    let exact = parts.iter().position(|(name, _)| *name == wanted);
    exact.or_else(|| parts.iter().position(|(name, _)| name.eq_ignore_ascii_case(wanted))).ok_or_else(|| {
        let names: Vec<String> = parts.iter().map(|(name, _)| (*name).to_owned()).collect();
        let cause = format!("it has no matrix named {wanted:?}, only {}", super::notice::listed(&names));
        Error::new(ErrorKind::Invalid, cause).in_file(path)
    })
}

pub(super) fn choose(path: &Path, variables: Vec<Variable>, wanted: Option<&str>) -> Result<Table> {
    let (texts, mut numeric): (Vec<_>, Vec<_>) = variables.into_iter().partition(|variable| variable.is_text);
    let parts: Vec<_> = numeric.iter().map(|variable| (variable.name.as_str(), variable.size)).collect();
    let chosen = numeric.remove(pick(path, &parts, wanted)?);
    let name = chosen.name.clone();
    let mut table = chosen.into_table(path)?;

    let (axes, others): (Vec<_>, Vec<_>) = numeric.into_iter().partition(|variable| is_label(variable.short_name()));
    let others: Vec<String> = others.into_iter().filter(|other| other.size > 1).map(|other| other.name).collect();
    if wanted.is_none() && !others.is_empty() {
        table.notices.insert(0, Notice::VariableChosen { name, others });
    }
    add_names(&mut table, texts.into_iter().chain(axes));
    Ok(table)
}

/// A variable that could name one side.
struct List {
    name: String,
    labels: Vec<String>,
}

/// Names each side after the lists that are as long as it is.
fn add_names(table: &mut Table, candidates: impl Iterator<Item = Variable>) {
    let [rows, columns] = table.values.shape();
    let mut lists: [Vec<List>; 2] = Default::default();
    for variable in candidates {
        let name = variable.short_name().to_owned();
        let says = |words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
        let side = match (variable.size == rows, variable.size == columns) {
            (true, false) => 0,
            (false, true) => 1,
            (true, true) if says(&["row", "gene", "feature"]) => 0,
            (true, true) if says(&["col", "sample", "barcode"]) => 1,
            _ => continue,
        };
        // Names are a courtesy: a list that cannot be read is no reason to refuse the matrix.
        let labels: Vec<String> = match (variable.load)() {
            Ok(Content::Text(strings)) => strings,
            Ok(Content::Array(array)) => array.values.iter().map(f64::to_string).collect(),
            _ => continue,
        };
        if labels.len() == [rows, columns][side] {
            lists[side].push(List { name, labels });
        }
    }
    let [for_rows, for_columns] = lists.map(best_list);
    if let Some(list) = for_rows {
        table.notices.push(Notice::RowNamesFrom(list.name.clone()));
        table.names.corner = list.name;
        table.names.rows = list.labels;
    }
    if let Some(list) = for_columns {
        table.notices.push(Notice::ColumnNamesFrom(list.name));
        table.names.columns = list.labels;
    }
}

/// The first list that tells all its points apart, or else all of them side by side.
fn best_list(mut lists: Vec<List>) -> Option<List> {
    lists.sort_by_key(|list| !list.name.to_lowercase().contains("name"));
    if let Some(at) = lists.iter().position(|list| distinct(&list.labels) == list.labels.len()) {
        return Some(lists.swap_remove(at));
    }
    lists.into_iter().reduce(|first, second| List {
        name: format!("{} {}", first.name, second.name),
        labels: first.labels.iter().zip(&second.labels).map(|(a, b)| format!("{a} {b}")).collect(),
    })
}

/// The number of different names.
pub(super) fn distinct(names: &[String]) -> usize {
    names.iter().collect::<HashSet<_>>().len()
}
