//! Headings under which a column of numbers labels its rows, and is not data.

/// What such a heading starts with, in lower case. A plural or a closing `id` may follow.
const LABELS: [&str; 31] = [
    "id",
    "index",
    "name",
    "row",
    "sample",
    "feature",
    "gene",
    "symbol",
    "entrez",
    "probe",
    "probeset",
    "barcode",
    "patient",
    "subject",
    "time",
    "year",
    "date",
    "wavelength",
    "wavenumber",
    "wave",
    "lambda",
    "frequency",
    "freq",
    "raman",
    "shift",
    "ppm",
    "nm",
    "mz",
    "wl",
    "wn",
    "retention",
];
/// What else may follow, as in `wavelength_nm`.
const QUALIFIERS: [&str; 19] = [
    "number", "no", "length", "set", "in", "um", "µm", "μm", "cm", "hz", "khz", "mhz", "ev", "s", "sec", "ms", "min",
    "h", "days",
];
/// Where a gene lies, as featureCounts and BED files say it. These are labels only beside a chromosome.
const LOCATION: [&str; 7] = ["chr", "chrom", "chromosome", "start", "end", "strand", "length"];

/// The heading in lower case, without a unit in brackets.
pub(super) fn bare(heading: &str) -> String {
    heading.split_once(['(', '[']).map_or(heading, |(bare, _unit)| bare).trim().to_lowercase()
}

pub(super) fn is_label(heading: &str) -> bool {
    let before_id = heading.strip_suffix("ID").or_else(|| heading.strip_suffix("Id"));
    if before_id.is_some_and(|start| start.ends_with(char::is_lowercase)) {
        return true;
    }
    let bare = bare(heading).replace("cm-1", "cm").replace("m/z", "mz");
    let words: Vec<&str> =
        bare.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_known = |word: &str| {
        [Some(word), word.strip_suffix('s'), word.strip_suffix("id")]
            .into_iter()
            .flatten()
            .any(|word| LABELS.contains(&word))
    };
    match words[..] {
        ["unnamed", "0"] | [.., "id" | "ids"] => true,
        [first, ref rest @ ..] => {
            is_known(first) && rest.iter().all(|word| is_known(word) || QUALIFIERS.contains(word))
        }
        [] => false,
    }
}

/// Whether the heading is part of a location on a chromosome, among these others.
pub(super) fn is_location(heading: &str, all: &[String]) -> bool {
    LOCATION.contains(&&*bare(heading)) && all.iter().any(|other| LOCATION[..3].contains(&&*bare(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_told_from_the_names_of_samples() {
        for label in
            ["GeneID", "ENTREZID", "gene.id", "Wavelength_nm", "wavelengths", "Raman shift / cm-1", "m/z", "Time (s)"]
        {
            assert!(is_label(label), "{label}");
        }
        for sample in ["Sample 1", "sample_A", "lipid", "LIPID", "gene1", "time 0", "400 nm", "S", ""] {
            assert!(!is_label(sample), "{sample}");
        }
    }
}
