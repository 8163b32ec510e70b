//! Finding files and text where a repository keeps them, and under the names that it gives them.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::{Project, WRITES, assert_has};

fn with_needles(paths: &str) -> Project {
    Project::new(&paths.split(' ').map(|path| (path, "needle\n")).collect::<Vec<_>>())
}

#[track_caller]
fn found(project: &Project, mut arguments: Value) -> String {
    arguments["pattern"] = "needle".into();
    arguments["files_only"] = true.into();
    let text = project.call("search", &arguments, &[]).exits(0).stdout;
    text.lines().filter(|line| !line.starts_with("[Not searched")).collect::<Vec<_>>().join(" ")
}

#[test]
fn dot_folders_count_unless_they_are_ignored_secret_or_gits_own() {
    let project = with_needles(".github/ci.yml .editorconfig .cache/a .git/config sub/.git/HEAD .env");
    project.write(".gitignore", ".cache\n");
    assert_eq!(found(&project, json!({})), ".editorconfig .github/ci.yml");
    assert_eq!(
        project.call("list_files", &json!({ "glob": "*.yml" }), &[]).stdout.lines().next(),
        Some(".github/ci.yml")
    );
}

#[test]
fn an_ignored_folder_is_searched_whole_if_the_call_names_it() {
    let project = with_needles("logs/a logs/.keep deps/x/dist/a .venv/lib/a src/a src/dist/a");
    project.write(".gitignore", "logs/*\n!logs/.keep\ndeps/\ndist\n");
    project.write(".venv/.gitignore", "*\n");
    for (arguments, paths) in [
        (json!({}), "logs/.keep src/a"),
        (json!({ "path": "src" }), "src/a"),
        (json!({ "path": "logs" }), "logs/.keep logs/a"),
        (json!({ "path": "deps/x" }), "deps/x/dist/a"),
        (json!({ "path": ".venv" }), ".venv/lib/a"),
        (json!({ "glob": "deps/**/a" }), "deps/x/dist/a"),
    ] {
        assert_eq!(found(&project, arguments), paths);
    }
}

#[test]
fn brackets_are_a_name_where_there_is_such_a_file_and_else_a_class() {
    let project = with_needles("app/[locale]/a.ts app/[locale]/b.js app/[[...slug]]/a.ts app/l/a.ts [id].tsx");
    for (glob, paths) in [
        ("app/[locale]/**", "app/[locale]/a.ts app/[locale]/b.js"),
        ("app/[locale]/[ac].[jt]s", "app/[locale]/a.ts"),
        ("**/[[...slug]]/*", "app/[[...slug]]/a.ts"),
        ("[id].tsx", "[id].tsx"),
        ("app/[kl]/*", "app/l/a.ts"),
    ] {
        assert_eq!(found(&project, json!({ "glob": glob })), paths, "{glob}");
    }
}

#[test]
fn a_miss_over_a_look_alike_name_shows_the_real_one_and_the_difference() {
    for (real, given, difference) in [
        ("9.41\u{202f}AM.txt", "9.41 AM.txt", "It has U+202F (a no-break space), which yours lacks."),
        ("cafe\u{301}/a.txt", "caf\u{e9}/a.txt", "where yours has U+00E9"),
        ("it\u{2019}s.txt", "it's.txt", "U+2019"),
        ("a.txt", "\u{430}.txt", "Yours has U+0430"),
        ("docs/Read.md", "Docs/read.md", "Copy that path exactly."),
    ] {
        let project = Project::new(&[(real, "x\n")]);
        // Some file systems take the one for the other.
        if !project.has(given) {
            project.call("read_file", &json!({ "path": given }), &[]).exits(1).prints(real).prints(difference);
        }
    }
    Project::new(&[("在庫.txt", "")])
        .call("read_file", &json!({ "path": "注文.txt" }), &[])
        .prints("Find the right path");
}

#[test]
fn a_miss_over_an_invisible_character_names_it() {
    for (text, difference) in [
        ("Pay within 30\u{a0}days.\n", "It has U+00A0 (a no-break space)"),
        ("Pay within 30 \u{200b}days.\n", "It has U+200B (invisible)"),
    ] {
        let project = Project::new(&[("a.md", text)]);
        let edit = json!({ "path": "a.md", "old_text": "within 30 days", "new_text": "now" });
        project.call("edit_file", &edit, WRITES).exits(1).prints(difference);
        assert_eq!(project.read("a.md"), text);
    }
}

#[test]
fn mentions_work_in_scripts_with_no_spaces() {
    let project = Project::new(&[("src/a.txt", "kiwi\n"), ("文档/说明.md", "plum\n")]);
    for (message, attached) in [
        ("帮我看看@src/a.txt有没有问题", &["src/a.txt"][..]),
        ("比较@src/a.txt和@文档/说明.md的区别。", &["src/a.txt", "文档/说明.md"]),
        ("「@src/a.txt」を見て、@src/の中も", &["src/a.txt", "src/"]),
        ("ดู@src/a.txtหน่อย", &["src/a.txt"]),
        ("看@src/没有.txt", &[]),
    ] {
        let model = ScriptedModel::start(["好。"]);
        project.ask(message, &model, &[]).exits(0);
        let sent = model.requests()[0].last_message().to_owned();
        assert_eq!(sent.matches("<attached").count(), attached.len(), "{sent}");
        for path in attached {
            assert_has(&sent, &format!("<attached path=\"{path}\""));
        }
    }
}

#[test]
fn an_ignore_file_that_never_ends_holds_up_no_search() {
    let project = Project::new(&[("a", "needle\n"), ("sub/b", "needle\n")]);
    let search = || project.call("search", &json!({ "pattern": "needle" }), &[]).exits(0).prints("a:1:");
    project.shell("mkfifo sub/.ignore");
    search().prints("1 file or folder could not be read");
    project.shell("rm sub/.ignore; mkfifo .gitignore");
    search().prints("sub/b:1:");
}

#[test]
fn a_root_is_searched_once_though_another_root_ignores_or_holds_it() {
    let project = Project::new(&[(".gitignore", "lib/\n"), ("lib/a", "needle\n"), ("src/b", "needle\n")]);
    let roots = ["--root", ".", "--root", "lib", "--root", "src"];
    let found = project.call("search", &json!({ "pattern": "needle" }), &roots).exits(0).stdout;
    assert_eq!([found.matches("a:1:").count(), found.matches("b:1:").count()], [1, 1], "{found}");
}
