//! Skills in the Agent Skills format: finding them, and what loading one gives.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use helve_gate::{Guidance, Place, Policy, Verdict};
use helve_wording::{clip, count, one_line};
use helve_workspace::{Digest, FileError, MIB, PlainText, Workspace, real_path};
use regex::{Captures, Regex};

use crate::frontmatter::Document;

const FOLDER: &str = ".agents/skills";
const FILE_NAME: &str = "SKILL.md";
const MAX_ENTRIES: usize = 200;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_BODY_LINES: usize = 2000;
/// The part of the caller's room that is kept for the words around the body.
const FRAME_BYTES: usize = 300;

#[derive(Debug)]
pub struct Skill {
    pub name: String,
    /// On one line.
    pub description: String,
    /// Its real path.
    pub folder: PathBuf,
    pub is_for_user_only: bool,
    /// It has an `argument-hint`. In any other, `$1` is more likely the shell's.
    numbers_arguments: bool,
    body: String,
    /// The line of `SKILL.md` on which the body starts.
    body_line: usize,
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub skills: Vec<Skill>,
    /// Each names a file and its problem.
    pub warnings: Vec<String>,
}

impl Catalog {
    /// Of two valid skills with one name, the earlier root's wins, then the nearest above it, and then the user's own.
    pub fn read(workspace: &Workspace, policy: &Policy) -> Self {
        let mut catalog = Self::default();
        let personal = std::env::home_dir().map(|home| real_path(&home));
        let more = policy.guidance.skill_folders.iter().map(PathBuf::as_path);
        let names: Vec<&Path> = std::iter::once(Path::new(FOLDER)).chain(more).collect();
        for (folder, top) in Guidance::folders(workspace) {
            for name in names.iter().filter(|name| name.is_relative() && Some(folder) != personal.as_deref()) {
                catalog.read_folder(&folder.join(name), Some(top), policy);
            }
        }
        for folder in personal.iter().flat_map(|home| names.iter().map(|name| home.join(name))) {
            catalog.read_folder(&folder, None, policy);
        }
        catalog
    }

    pub fn find(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    pub fn for_model(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().filter(|skill| !skill.is_for_user_only)
    }

    /// A workspace's skills must stay within their `root`. The user's own have none.
    fn read_folder(&mut self, folder: &Path, root: Option<&Path>, policy: &Policy) {
        let shown = folder.display();
        if root.is_some_and(|root| !real_path(folder).starts_with(root)) {
            return self
                .warnings
                .push(format!("Skipped the skills in {shown}: it is a link out of its workspace folder."));
        }
        let mut entries: Vec<PathBuf> = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(_) if !folder.exists() => return,
            Err(error) => return self.warnings.push(format!("Skipped the skills in {shown}: {error}.")),
        };
        entries.sort();
        if entries.len() > MAX_ENTRIES {
            self.warnings.push(format!(
                "{shown} has {} entries, and only the first {MAX_ENTRIES} by name are read.",
                entries.len()
            ));
        }
        for entry in entries.iter().take(MAX_ENTRIES).filter(|entry| !entry.is_file()) {
            match Skill::read(entry, root, policy) {
                Ok(Some((skill, flaws))) if self.find(&skill.name).is_none() => {
                    let file = entry.join(file_name_in(entry));
                    let warning = |flaw| format!("Loaded the skill {} as {}, but {flaw}", file.display(), skill.name);
                    self.warnings.extend(flaws.into_iter().map(warning));
                    self.skills.push(skill);
                }
                Ok(_) => {}
                Err(problem) => {
                    let file = entry.join(file_name_in(entry));
                    self.warnings.push(format!("Skipped the skill {}: {problem}", file.display()));
                }
            }
        }
    }
}

impl Skill {
    /// With its harmless flaws. `None` if the folder is not meant to be a skill.
    fn read(entry: &Path, root: Option<&Path>, policy: &Policy) -> Result<Option<(Self, Vec<String>)>, String> {
        let opened = Workspace::beside(entry).map_err(|error| error.to_string())?;
        let folder = opened.first_root();
        if root.is_some_and(|root| !folder.starts_with(root)) {
            return Err("its folder is a link out of the workspace folder. Copy the skill in.".to_owned());
        }
        let file =
            opened.resolve(&file_name_in(folder)).map_err(|_| "it is a link out of its folder. Copy the file in.")?;
        let absolute = file.absolute();
        let relative = root.and_then(|root| absolute.strip_prefix(root).ok()).unwrap_or(file.relative());
        if policy.reading(Place { absolute: &absolute, relative }) > Verdict::Default {
            return Err("`permissions` does not let it be read unasked.".to_owned());
        }
        let bytes = match file.read(MIB) {
            Err(FileError::Missing(_)) => return Ok(None),
            read => read.map_err(|error| error.to_string())?,
        };
        let text = file.decode(&bytes, None).map_err(|error| error.to_string())?.text;
        let document = Document::parse(PlainText::new(&text).as_str())?;
        Self::validate(document, &entry.file_name().unwrap_or_default().to_string_lossy(), folder).map(Some)
    }

    fn validate(document: Document, folder_name: &str, folder: &Path) -> Result<(Self, Vec<String>), String> {
        let mut flaws = Vec::new();
        let written = document.text("name").unwrap_or_else(|| folder_name.to_owned());
        let name = [&written, folder_name].into_iter().find_map(as_command_name);
        let name = name.ok_or("its `name` has no ASCII letter or digit. Give it one that has.")?;
        if name != written {
            flaws.push(format!(
                "its `name` should be lower-case letters and digits joined by single hyphens, {MAX_NAME_CHARS} \
                 characters at most."
            ));
        } else if name != folder_name {
            flaws.push(format!("its folder is called {folder_name}. Make the two names the same."));
        }
        let description = document.text("description").or_else(|| {
            flaws.push("it has no `description`, so its first line stands in. Add one.".to_owned());
            document.body.lines().next().map(|line| line.trim_start_matches(['#', ' ']).to_owned())
        });
        let description = description.ok_or("it has neither a `description` nor any text.")?;
        if description.chars().count() > MAX_DESCRIPTION_CHARS {
            flaws.push("its `description` is cut at 1,024 characters. Shorten it.".to_owned());
        }
        let skill = Self {
            name,
            description: clip(&one_line(&description), MAX_DESCRIPTION_CHARS),
            folder: folder.to_owned(),
            is_for_user_only: document
                .text("disable-model-invocation")
                .is_some_and(|value| ["true", "yes", "on", "1"].contains(&&*value.to_lowercase())),
            numbers_arguments: document.text("argument-hint").is_some(),
            body_line: document.body_line,
            body: document.body,
        };
        Ok((skill, flaws))
    }

    pub fn version(&self) -> Digest {
        Digest::of(&self.body)
    }

    /// Whether its text differs with the words that it is loaded with.
    pub fn takes_arguments(&self) -> bool {
        self.filled_in(None) != self.filled_in(Some(""))
    }

    fn filled_in(&self, arguments: Option<&str>) -> Cow<'_, str> {
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"\$(?:\{CLAUDE_(SKILL|PROJECT)_DIR\}|ARGUMENTS(?:\[([0-9])\])?|([0-9])\b)";
            Regex::new(pattern).expect("a valid pattern")
        });
        let all = arguments.unwrap_or("(what the user asked for)").replace('\n', " ");
        let words = shlex::split(&all).unwrap_or_else(|| all.split_whitespace().map(str::to_owned).collect());
        PLACEHOLDER.replace_all(&self.body, |found: &Captures<'_>| {
            let index = found.get(2).or(found.get(3)).and_then(|index| index.as_str().parse::<usize>().ok());
            match (found.get(1).map(|folder| folder.as_str()), index) {
                (Some("SKILL"), _) => self.folder.display().to_string(),
                (Some(_), _) => ".".to_owned(),
                _ if found.get(3).is_some() && !self.numbers_arguments => found[0].to_owned(),
                (_, Some(index)) if arguments.is_some() => words.get(index).cloned().unwrap_or_default(),
                _ => all.clone(),
            }
        })
    }

    /// What the model reads, in at most about `room` bytes. `arguments` are the words that the user has loaded it with.
    pub fn instructions(&self, arguments: Option<&str>, room: usize) -> String {
        let folder = self.folder.display().to_string();
        let body = self.filled_in(arguments);
        let mut room = room.saturating_sub(FRAME_BYTES + 2 * folder.len());
        let fits = |line: &&str| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
        let lines: Vec<&str> = body.lines().take(MAX_BODY_LINES).take_while(fits).collect();
        let rest = match body.lines().count() - lines.len() {
            0 => String::new(),
            left => format!(
                "\n\n[{}: call read_file on {folder}/{} with start_line {}.]",
                count(left, "more line", "more lines"),
                file_name_in(&self.folder),
                self.body_line + lines.len()
            ),
        };
        format!(
            "Skill {}. The files that it names are in its folder: {folder}\n\n{}{rest}",
            self.name,
            lines.join("\n")
        )
    }
}

/// Any letter case works on macOS and Windows, so people save it in any.
fn file_name_in(folder: &Path) -> String {
    let names =
        folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.eq_ignore_ascii_case(FILE_NAME)).min().unwrap_or_else(|| FILE_NAME.to_owned())
}

/// A name that can follow a slash.
fn as_command_name(written: &str) -> Option<String> {
    let words = written.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    Some(format!("{name:.MAX_NAME_CHARS$}").trim_end_matches('-').to_owned()).filter(|name| !name.is_empty())
}
