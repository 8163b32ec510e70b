//! Results as they come, for people, and at the end as `JUnit` XML.

use std::io;
use std::time::Instant;

use helve_gate::printable;

use crate::terminal;

pub(super) struct Results {
    /// Each test's kind, name, seconds and problems.
    tests: Vec<(&'static str, String, f64, Vec<String>)>,
    since: Instant,
}

impl Results {
    pub(super) fn new() -> Self {
        Self { tests: Vec::new(), since: Instant::now() }
    }

    pub(super) fn add(&mut self, kind: &'static str, name: String, problems: Vec<String>) -> io::Result<()> {
        show(if problems.is_empty() { "ok" } else { "FAIL" }, &name, &problems)?;
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
        self.tests.push((kind, name, seconds, problems));
        Ok(())
    }

    pub(super) fn failed(&self) -> usize {
        self.tests.iter().filter(|(.., problems)| !problems.is_empty()).count()
    }

    pub(super) fn summary(&self) -> String {
        format!("\n{} passed, {} failed", self.tests.len() - self.failed(), self.failed())
    }

    pub(super) fn junit(&self) -> String {
        let case = |(kind, name, seconds, problems): &(&str, String, f64, Vec<String>)| {
            let failure = problems.first().map(|first| {
                let message = escaped(first.lines().next().unwrap_or_default());
                format!(r#"<failure message="{message}">{}</failure>"#, escaped(&problems.join("\n")))
            });
            let (name, failure) = (escaped(name), failure.unwrap_or_default());
            format!("    <testcase classname=\"{kind}\" name=\"{name}\" time=\"{seconds:.3}\">{failure}</testcase>\n")
        };
        let (counts, cases) = (
            format!(r#"tests="{}" failures="{}""#, self.tests.len(), self.failed()),
            self.tests.iter().map(case).collect::<String>(),
        );
        let suite = format!("  <testsuite name=\"helve tools test\" {counts}>\n{cases}  </testsuite>\n");
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n{suite}</testsuites>\n")
    }
}

pub(super) fn show(verdict: &str, name: &str, problems: &[String]) -> io::Result<()> {
    terminal::print(&printable(&format!("{verdict:4} {name}")))?;
    problems
        .iter()
        .flat_map(|problem| problem.lines())
        .try_for_each(|line| terminal::print(&format!("     {}", printable(line))))
}

/// XML has no way at all to write most control characters.
fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
