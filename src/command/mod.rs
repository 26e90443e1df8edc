//! The `separate` command, which the binary and the Python package both run. It alone may print and exit.

mod decompose;
mod demo;
#[cfg(feature = "live")]
mod devices;
#[cfg(feature = "editor")]
mod edit;
mod eval;
mod factor;
mod hints;
mod live;
#[cfg(feature = "live")]
mod mixer;
mod models;
mod notices;
#[cfg(feature = "live")]
mod play;
mod plugin;
mod refine;
mod signals;
mod sources;
mod split;
mod train;
mod ui;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  separate demo
  separate talk.wav
  separate talk.wav --names anna,ben --report --save
  separate train anna recordings/anna/
  separate mix.wav --models anna,ben --quality best
  separate talk.wav --source anna=0:05-0:50 --source ben=1:00-2:00 --report
  separate noisy.wav --source noise=0:00-0:03 --rest

Models are kept in $SEPARATE_MODELS, or else in the platform's data folder.";

#[derive(Parser)]
#[command(name = "separate", version, about, after_help = EXAMPLES, subcommand_negates_reqs = true, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Use this many threads [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    split: split::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Do the whole job by ear, in a page: listen, name, correct and export
    #[cfg(feature = "editor")]
    Edit(edit::Arguments),
    #[cfg(not(feature = "editor"))]
    #[command(hide = true)]
    Edit(Lacking),
    #[cfg(not(feature = "live"))]
    #[command(hide = true, alias = "devices")]
    Play(Lacking),
    /// Learn a source from recordings in which it is heard alone
    Train(train::Arguments),
    /// Train the refiner for a set of sources, and say what to expect
    Refine(refine::Arguments),
    /// Separate a recording while playing it, with solo, mute and gain
    #[cfg(feature = "live")]
    Play(play::Arguments),
    /// Separate a microphone, or a pipe, as the sound comes
    Live(live::Arguments),
    /// Choose what the LADSPA plug-in keeps, and print a PipeWire configuration for a virtual microphone
    Plugin(plugin::Arguments),
    /// List the sound devices
    #[cfg(feature = "live")]
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List, show, remove, export and import models
    Models(models::Arguments),
    /// Score stems against the true sources
    Eval(eval::Arguments),
    /// Split a recording into components, with no training
    Decompose(decompose::Arguments),
    /// Factor any matrix, with or without Gaussian-process priors
    Factor(Box<factor::Arguments>),
    /// Make a conversation of two built-in voices, find them in it, and score the result
    Demo(demo::Arguments),
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Man,
}

/// The arguments of a command that this build lacks. Its name must not be taken for a recording's.
#[cfg(not(all(feature = "editor", feature = "live")))]
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Lacking {
    #[arg(allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

fn run(cli: Cli) -> ui::Outcome {
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build_global()?;
    #[cfg(feature = "live")]
    signals::catch(mixer::restore_terminal);
    #[cfg(not(feature = "live"))]
    signals::catch(|| {});
    let Some(command) = cli.command else { return split::run(cli.split) };
    match command {
        #[cfg(feature = "editor")]
        Command::Edit(arguments) => edit::run(arguments),
        #[cfg(not(feature = "editor"))]
        Command::Edit(_) => Err(ui::usage("this build has no editor; a default `cargo install` has")),
        #[cfg(not(feature = "live"))]
        Command::Play(_) => Err(ui::usage("this build cannot use a sound card; a default `cargo install` can")),
        Command::Train(arguments) => train::run(arguments),
        Command::Refine(arguments) => refine::run(arguments),
        #[cfg(feature = "live")]
        Command::Play(arguments) => play::run(arguments),
        Command::Live(arguments) => live::run(arguments),
        Command::Plugin(arguments) => plugin::run(arguments),
        #[cfg(feature = "live")]
        Command::Devices { json } => devices::run(json),
        Command::Models(arguments) => models::run(arguments),
        Command::Eval(arguments) => eval::run(arguments),
        Command::Decompose(arguments) => decompose::run(arguments),
        Command::Factor(arguments) => factor::run(*arguments),
        Command::Demo(arguments) => demo::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "separate", &mut script);
            ui::say(String::from_utf8(script)?);
            Ok(())
        }
        Command::Man => manual(),
    }
}

/// One page, with each command's options in a section of its own.
fn manual() -> ui::Outcome {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    for command in Cli::command().get_subcommands() {
        page.extend(format!(".SH \"SEPARATE {}\"\n", command.get_name().to_uppercase()).bytes());
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
        page.extend(String::from_utf8(options)?.replace(".SH ", ".SS ").bytes());
    }
    ui::say(String::from_utf8(page)?);
    Ok(())
}

/// Like `Cli::parse`, but a flag of the main command before another command is refused, where it would be ignored.
fn parse(arguments: Vec<OsString>) -> Cli {
    // Global flags show at every level, and so do the groups that hold them.
    const SHARED: [&str; 4] = ["threads", "Cli", "json", "Output"];
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    let given = |id: &&clap::Id| matches.value_source(id.as_str()) == Some(clap::parser::ValueSource::CommandLine);
    if let Some(name) =
        matches.subcommand_name().filter(|_| matches.ids().filter(given).any(|id| !SHARED.contains(&id.as_str())))
    {
        command.error(clap::error::ErrorKind::ArgumentConflict, format!("options go after `{name}`")).exit();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

/// Runs the command, whose name is the first of the `arguments`, and returns its exit status.
pub fn execute(arguments: Vec<OsString>) -> u8 {
    let Err(error) = run(parse(arguments)).and_then(|()| ui::all_said()) else { return 0 };
    if !error.is::<ui::Reported>() {
        ui::error(error.as_ref());
    }
    if error.is::<ui::Usage>() || hints::is_usage(error.as_ref()) { 2 } else { 1 }
}
