//! The command that comes nearest to giving a project's stems.

use separate_audio::Container;
use separate_base::shell;

use super::folder::Folder;
use super::project::Project;

pub struct Command {
    pub line: String,
    /// Whether it reads the labels of an export.
    pub reads_labels: bool,
}

/// `refined` says whether a refiner is in use.
pub(super) fn nearest(project: &Project, folder: &Folder, refined: bool, container: Container) -> Command {
    let mut words = vec!["separate".to_owned()];
    words.extend(folder.files.iter().map(|file| shell::path(file)));
    let mut add = |flag: &str, value: Option<String>| words.extend([flag.to_owned()].into_iter().chain(value));
    if let Some(track) = folder.track() {
        add("--track", Some(track.to_string()));
    }

    let names: Vec<&str> = project.speakers.iter().map(|speaker| speaker.name.as_str()).collect();
    let saved: Vec<&str> = project.speakers.iter().filter_map(|speaker| speaker.saved_as.as_deref()).collect();
    let is_as_found = project.corrections.is_empty() && project.marks.is_empty() && !project.needs_learning;
    let are_plain = names.iter().all(|name| !name.contains(',') && !name.starts_with('-'));
    let mut reads_labels = false;
    if project.microphones {
        add("--microphones", None);
        if are_plain {
            add("--names", Some(names.join(",")));
        }
    } else if is_as_found && are_plain && saved == names {
        add("--models", Some(saved.join(",")));
        add("--turns", None);
    } else if is_as_found && are_plain && saved.is_empty() {
        add("--names", Some(names.join(",")));
    } else {
        add("--labels", Some(shell::path(&folder.stems.join("activity.txt"))));
        reads_labels = true;
    }

    // The command follows no turns beside a model of a noise, but it can take a steady one out by itself.
    if project.rest || project.noise.is_some() {
        add("--rest", None);
    }
    if project.gate {
        add("--gate", None);
    }
    if !project.microphones {
        add("--quality", Some(if refined { "best" } else { "fast" }.into()));
    }
    if container != Container::Wav {
        add("--format", Some(container.extension().into()));
    }
    // Its own folder, so that it cannot replace what was made by ear.
    add("-o", Some(shell::path(&folder.stems.join("again"))));
    Command { line: shell::line(&words), reads_labels }
}
