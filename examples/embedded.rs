//! The commands as a program of your own gets them: from the library, on the system's allocator.
//! `benches/commands.py` times it beside the `surnia` command.

fn main() -> std::process::ExitCode {
    surnia::cli::main()
}
