//! The Wold command line.

fn main() -> std::process::ExitCode {
    wold::CommandLine::default().run()
}
