use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use clap::Parser;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match helve_bench::run(&helve_bench::Options::parse()).await {
        Ok(report) => {
            let _ = write!(stdout(), "{report}");
            match (report.is_whole(), report.meets_bar()) {
                (false, _) => ExitCode::FAILURE,
                (_, true) => ExitCode::SUCCESS,
                (_, false) => ExitCode::from(3),
            }
        }
        Err(error) => {
            let _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
