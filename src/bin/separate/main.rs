//! The `separate` command.

mod decompose;
mod factor;
mod ui;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Use this many threads [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Factor any matrix, with or without Gaussian-process priors
    Factor(Box<factor::Arguments>),
    /// Split a recording into components, with no training
    Decompose(decompose::Arguments),
}

fn run(cli: Cli) -> ui::Outcome {
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build_global()?;
    ui::catch_interrupts();
    match cli.command {
        Command::Factor(arguments) => factor::run(*arguments),
        Command::Decompose(arguments) => decompose::run(arguments),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            ui::notice(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
