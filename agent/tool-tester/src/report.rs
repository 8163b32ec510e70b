//! The results of a run, and their form as `JUnit` XML.

use std::io;
use std::time::{Duration, Instant};

use helve_gate::printable;

#[derive(Clone, Copy)]
pub enum Verdict {
    Passed,
    Failed,
    /// A lint that the run did not ask for. It is not counted.
    Warning,
}

/// Receives each test's verdict, name and problems as soon as it ends.
pub(crate) type Listener = fn(Verdict, &str, &[String]) -> io::Result<()>;

pub struct Report {
    tests: Vec<Test>,
    test_started: Instant,
    listener: Listener,
}

struct Test {
    kind: &'static str,
    name: String,
    time: Duration,
    problems: Vec<String>,
}

impl Report {
    pub(crate) fn new(listener: Listener) -> Self {
        Self { tests: Vec::new(), test_started: Instant::now(), listener }
    }

    pub(crate) fn add(&mut self, kind: &'static str, name: String, problems: Vec<String>) -> io::Result<()> {
        (self.listener)(if problems.is_empty() { Verdict::Passed } else { Verdict::Failed }, &name, &problems)?;
        let time = std::mem::replace(&mut self.test_started, Instant::now()).elapsed();
        self.tests.push(Test { kind, name, time, problems });
        Ok(())
    }

    pub fn passed(&self) -> usize {
        self.tests.iter().filter(|test| test.problems.is_empty()).count()
    }

    pub fn failed(&self) -> usize {
        self.tests.len() - self.passed()
    }

    pub fn junit(&self) -> String {
        let counts = format!(r#"tests="{}" failures="{}""#, self.tests.len(), self.failed());
        let cases: String = self.tests.iter().map(Test::junit).collect();
        let suite = format!("  <testsuite name=\"helve tools test\" {counts}>\n{cases}  </testsuite>\n");
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n{suite}</testsuites>\n")
    }
}

impl Test {
    fn junit(&self) -> String {
        let failure = self.problems.first().map_or_else(String::new, |first| {
            let message = escape_xml(first.lines().next().unwrap_or_default());
            format!(r#"<failure message="{message}">{}</failure>"#, escape_xml(&self.problems.join("\n")))
        });
        let name = escape_xml(&self.name);
        let seconds = self.time.as_secs_f64();
        format!(
            "    <testcase classname=\"{}\" name=\"{name}\" time=\"{seconds:.3}\">{failure}</testcase>\n",
            self.kind
        )
    }
}

/// XML cannot hold most control characters, even as references.
fn escape_xml(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
