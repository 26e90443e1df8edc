//! The styles and scripts that are written into pages.

macro_rules! files {
    ($($name:literal),+) => {
        [$(include_str!(concat!("../page/", $name))),+]
    };
}

macro_rules! named {
    ($($name:literal,)+) => {
        &[$(($name, include_str!(concat!("../page/", $name)))),+]
    };
}

/// The name and the text of each file that the editor serves too.
pub const SHARED: &[(&str, &str)] = named![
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
    files!["shared/theme.css", "report/report.css"].concat()
}

pub fn stems_styles() -> String {
    files!["shared/player.css", "report/stems.css"].concat()
}

pub fn stems_script() -> String {
    one_module(&files![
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
    one_module(&files!["report/decomposition.js"])
}

/// A page that is opened from a disk may not import. So modules are joined, each after those that it needs.
fn one_module(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
