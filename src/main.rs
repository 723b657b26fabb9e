//! The hotloop command.

fn main() -> std::process::ExitCode {
    hotloop::cli::main().into()
}
