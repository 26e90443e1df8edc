//! The `separate` command.

fn main() -> std::process::ExitCode {
    separate::command::execute(std::env::args_os().collect()).into()
}
