//! The styles and scripts that are written into pages.

/// The name and the text of each of some files in the calling crate's folder `page`.
#[macro_export]
macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/page/", $name)))),+]
    };
}

/// The files that the editor serves too.
pub const SHARED: &[(&str, &str)] = files![
    "shared/dom.js",
    "shared/gestures.js",
    "shared/icons.js",
    "shared/keys.js",
    "shared/numbers.js",
    "shared/player.css",
    "shared/theme.css",
    "shared/timeline.js",
    "shared/transport.js",
    "shared/viewport.js",
];

pub fn styles() -> String {
    joined(files!["shared/theme.css", "report/report.css"])
}

pub fn stems_styles() -> String {
    joined(files!["shared/player.css", "report/stems.css"])
}

pub fn stems_script() -> String {
    joined(files![
        "shared/numbers.js",
        "shared/dom.js",
        "shared/icons.js",
        "shared/viewport.js",
        "shared/transport.js",
        "shared/gestures.js",
        "shared/timeline.js",
        "shared/keys.js",
        "report/elements.js",
        "report/stems.js"
    ])
}

pub fn decomposition_script() -> String {
    joined(files!["report/decomposition.js"])
}

/// A page that is opened from a disk may not import. So modules are joined, each after those that it needs.
fn joined(files: &[(&str, &str)]) -> String {
    let lines = files.iter().flat_map(|(_, text)| text.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
