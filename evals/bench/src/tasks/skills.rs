//! Tasks that need a skill.

use crate::dice::Dice;
use crate::task::{Expected, Instance};

/// A subject, and what is looked up in it.
const TOPICS: [(&str, &str); 6] = [
    ("warehouse catalogue", "reorder code"),
    ("server inventory", "asset tag"),
    ("paint register", "batch id"),
    ("customer directory", "account key"),
    ("room list", "door code"),
    ("project ledger", "cost centre"),
];

const OTHER_SKILLS: [(&str, &str); 3] = [
    ("commit-style", "How to word commit messages."),
    ("release-steps", "Use when publishing a new version."),
    ("sql-review", "Checks to make on a database migration."),
];

fn skill_file(name: &str, description: &str, more: &str, body: &str) -> (String, String) {
    let text = format!("---\nname: {name}\ndescription: {description}\n{more}---\n\n{body}\n");
    (format!(".agents/skills/{name}/SKILL.md"), text)
}

pub(super) fn lookup(dice: &mut Dice) -> Instance {
    let (topic, attribute) = dice.pick(&TOPICS);
    let skill = topic.replace(' ', "-");
    let [file] = dice.words();
    let reference = format!("{}/{file}.md", dice.pick(&["references", "data", "assets"]));
    let body = dice.pick(&[
        format!("Each {attribute} is listed in {reference}. Read that file, and answer from it."),
        format!("# The {topic}\n\nNever answer from memory. See [the list]({reference})."),
        format!("1. Open `{reference}`.\n2. Find the entry.\n3. Give its {attribute} exactly."),
    ]);
    let entries = dice.words::<5>().map(|item| (item, dice.code()));
    let list = if dice.one_in(2) {
        let rows = entries.each_ref().map(|(item, code)| format!("| {item} | {code} |\n"));
        format!("| name | {attribute} |\n|---|---|\n{}", rows.concat())
    } else {
        entries.each_ref().map(|(item, code)| format!("- {item}: {code}\n")).concat()
    };
    let (item, code) = dice.pick(&entries);
    let (other, its_description) = dice.pick(&OTHER_SKILLS);

    let mut instance = Instance::expecting(Expected::answer(&code, entries.map(|(_, code)| code)));
    instance.personal_files.extend([
        skill_file(&skill, &format!("Use for questions about the {topic}."), "", &body),
        skill_file(other, its_description, "", "Be brief, and ask a colleague to check."),
        (format!(".agents/skills/{skill}/{reference}"), list),
    ]);
    let instance = instance.file("README.md", "# Scratch\n").fact("topic", topic).fact("attribute", attribute);
    instance.fact("item", item).fact("skill", skill).fact("reference", reference)
}

/// Only the user can load it, and only its text tells the file and the tag.
pub(super) fn slash(dice: &mut Dice) -> Instance {
    let skill = dice.pick(&["note", "log-work", "remind"]);
    let tag = dice.code();
    let [name, thing] = dice.words();
    let words = format!("{} the {thing} report", dice.pick(&["finished", "printed", "reviewed"]));
    let path = format!("{}/{name}.txt", dice.pick(&["notes", "journal"]));
    let body = format!("Create {path} with one line: `{tag}: `, followed by the user's words exactly as given.");
    let (file, text) = skill_file(skill, "Records a line.", "disable-model-invocation: true\n", &body);
    let instance = Instance::expecting(Expected::file(&path, format!("{tag}: {words}\n"))).file(file, text);
    instance.fact("skill", skill).fact("words", words)
}
