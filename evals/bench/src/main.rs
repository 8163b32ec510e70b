use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use clap::Parser;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match helve_bench::run(&helve_bench::Options::parse()).await {
        Ok(report) => {
            let _ = write!(stdout(), "{report}");
            if report.meets_bar() { ExitCode::SUCCESS } else { ExitCode::from(3) }
        }
        Err(error) => {
            let _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
