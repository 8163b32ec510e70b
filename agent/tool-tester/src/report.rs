//! The results of a run, and their form as `JUnit` XML.

use std::io;
use std::time::{Duration, Instant};

use helve_gate::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// It has passed, with something to look at.
    Warning,
    /// It has errors that may be refusals or crashes.
    Undecided,
    /// No call of it has succeeded, so nothing shows that it works. The run does not pass.
    Unproven,
    Skipped,
    Failed,
}

pub struct Judgement {
    pub verdict: Verdict,
    pub lines: Vec<String>,
}

impl Judgement {
    pub(crate) fn of(problems: Vec<String>) -> Self {
        Self { verdict: if problems.is_empty() { Verdict::Passed } else { Verdict::Failed }, lines: problems }
    }

    pub(crate) fn saying(verdict: Verdict, line: impl Into<String>) -> Self {
        Self { verdict, lines: vec![line.into()] }
    }
}

/// Receives each test's name and judgement as soon as it ends.
pub(crate) type Listener = fn(&str, &Judgement) -> io::Result<()>;

pub struct Report {
    tests: Vec<Test>,
    test_started: Instant,
    listener: Listener,
    is_strict: bool,
}

struct Test {
    kind: &'static str,
    /// The same in every run, so that CI can follow it.
    name: String,
    time: Duration,
    judgement: Judgement,
}

impl Report {
    pub(crate) fn new(listener: Listener, is_strict: bool) -> Self {
        Self { tests: Vec::new(), test_started: Instant::now(), listener, is_strict }
    }

    pub(crate) fn add(&mut self, kind: &'static str, name: String, mut judgement: Judgement) -> io::Result<()> {
        if self.is_strict && matches!(judgement.verdict, Verdict::Warning | Verdict::Undecided) {
            judgement.verdict = Verdict::Failed;
        }
        (self.listener)(&name, &judgement)?;
        let time = std::mem::replace(&mut self.test_started, Instant::now()).elapsed();
        self.tests.push(Test { kind, name, time, judgement });
        Ok(())
    }

    fn count(&self, verdicts: &[Verdict]) -> usize {
        self.tests.iter().filter(|test| verdicts.contains(&test.judgement.verdict)).count()
    }

    pub fn has_passed(&self) -> bool {
        self.count(&[Verdict::Failed, Verdict::Unproven]) == 0
    }

    pub fn summary(&self) -> String {
        let usual = [("passed", &[Verdict::Passed, Verdict::Warning][..]), ("failed", &[Verdict::Failed])];
        let others = [
            ("never succeeded", &[Verdict::Unproven][..]),
            ("undecided", &[Verdict::Undecided]),
            ("skipped", &[Verdict::Skipped]),
        ];
        let shown = usual.into_iter().chain(others.into_iter().filter(|(_, verdicts)| self.count(verdicts) > 0));
        shown.map(|(word, verdicts)| format!("{} {word}", self.count(verdicts))).collect::<Vec<_>>().join(", ")
    }

    pub fn junit(&self) -> String {
        let others = [("errors", self.count(&[Verdict::Unproven])), ("skipped", self.count(&[Verdict::Skipped]))];
        let others =
            others.into_iter().filter(|(_, count)| *count > 0).map(|(name, count)| format!(r#" {name}="{count}""#));
        let usual = format!(r#"tests="{}" failures="{}""#, self.tests.len(), self.count(&[Verdict::Failed]));
        let counts: String = [usual].into_iter().chain(others).collect();
        let cases: String = self.tests.iter().map(Test::junit).collect();
        let suite = format!("  <testsuite name=\"helve tools test\" {counts}>\n{cases}  </testsuite>\n");
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n{suite}</testsuites>\n")
    }
}

impl Test {
    fn junit(&self) -> String {
        let text = self.judgement.lines.join("\n");
        let (message, text) = (escape_xml(text.lines().next().unwrap_or_default()), escape_xml(&text));
        let details = match self.judgement.verdict {
            _ if text.is_empty() => String::new(),
            Verdict::Failed => format!(r#"<failure message="{message}">{text}</failure>"#),
            Verdict::Unproven => format!(r#"<error message="{message}">{text}</error>"#),
            Verdict::Skipped => format!(r#"<skipped message="{message}">{text}</skipped>"#),
            Verdict::Passed | Verdict::Warning | Verdict::Undecided => format!("<system-out>{text}</system-out>"),
        };
        let name = escape_xml(&self.name);
        let seconds = self.time.as_secs_f64();
        format!(
            "    <testcase classname=\"{}\" name=\"{name}\" time=\"{seconds:.3}\">{details}</testcase>\n",
            self.kind
        )
    }
}

/// XML cannot hold most control characters, even as references.
fn escape_xml(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
