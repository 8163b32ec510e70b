//! Times the file picker's search over 200,000 files, beside `git ls-files | grep`. Its argument is the binary.

use std::error::Error;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const FILES: usize = 200_000;
/// Each is typed a letter at a time. The last matches nothing, so all of the list is scanned.
const WORDS: [&str; 4] = ["Widget_1999", "pkg42/mod7", "test.ts", "zzzzzzzz"];
const ROUNDS: usize = 5;
const KEYSTROKE: Duration = Duration::from_millis(80);

fn main() -> Result<(), Box<dyn Error>> {
    let helve = fs::canonicalize(std::env::args().nth(1).ok_or("name the helve binary")?)?;
    let project = tempfile::tempdir()?;
    for file in 0..FILES {
        let folder = project.path().join(format!("packages/pkg{}/mod{}", file / 2000, file / 20 % 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("Widget_{file}.{}", ["rs", "ts", "test.ts"][file % 3])), "")?;
    }
    let shell =
        |script: &str| Command::new("sh").args(["-c", script]).current_dir(&project).stdout(Stdio::null()).status();
    shell("git init --quiet && git add --all")?;

    let mut picker = Command::new(helve)
        .args(["files", "-"])
        .current_dir(&project)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = picker.stdin.take().ok_or("no stdin")?;
    let output = picker.stdout.take().ok_or("no stdout")?;
    let mut answers = BufReader::new(output).lines();
    let mut ask = |query: &str| writeln!(input, "{query}").and_then(|()| answers.next().transpose().map(drop));
    report("helve files, first query", measure(["w"].into_iter(), &mut ask)?)?;
    report("helve files", measure(queries(), &mut ask)?)?;
    drop(input);
    picker.wait()?;
    Ok(report(
        "git ls-files | grep",
        measure(queries(), |query| shell(&format!("git ls-files | grep -iF {query}")).map(drop))?,
    )?)
}

fn queries() -> impl Iterator<Item = &'static str> {
    WORDS.into_iter().cycle().take(WORDS.len() * ROUNDS).flat_map(|word| (1..=word.len()).map(|typed| &word[..typed]))
}

fn measure<'a>(
    queries: impl Iterator<Item = &'a str>,
    mut ask: impl FnMut(&str) -> io::Result<()>,
) -> io::Result<Vec<Duration>> {
    let time = |query| {
        std::thread::sleep(KEYSTROKE);
        let start = Instant::now();
        ask(query).map(|()| start.elapsed())
    };
    queries.map(time).collect()
}

fn report(name: &str, mut times: Vec<Duration>) -> io::Result<()> {
    times.sort();
    writeln!(
        io::stdout(),
        "{name}: {} queries, median {:.2?}, slowest {:.2?}",
        times.len(),
        times[times.len() / 2],
        times[times.len() - 1]
    )
}
