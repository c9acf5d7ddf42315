//! The `behaviorc` command.

fn main() -> std::process::ExitCode {
    behaviorc_cli::run(std::env::args_os()).into()
}
