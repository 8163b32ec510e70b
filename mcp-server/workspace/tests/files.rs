//! Confinement and atomic writes, on a real file system.
#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use helve_workspace::{FileChange, FileError, MIB, Workspace};

/// A workspace at `app`, beside a folder `app-old` that holds a secret.
struct Site {
    folder: tempfile::TempDir,
    workspace: Workspace,
}

impl Site {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in [("app/src/a.txt", "inside"), ("app-old/a.txt", "secret")] {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), text).unwrap();
        }
        Self { workspace: Workspace::open(&[folder.path().join("app")]).unwrap(), folder }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    fn change(&self, path: &str, after: &str) -> FileChange {
        let path = self.workspace.resolve(path).unwrap();
        FileChange::new(path.clone(), path.read_if_present(MIB).unwrap(), Some(after.into()))
    }
}

#[test]
fn no_path_leads_out() {
    let site = Site::new();
    symlink(site.at("app-old"), site.at("app/folder-link")).unwrap();
    symlink("../app-old/a.txt", site.at("app/file-link")).unwrap();
    symlink("../app-old/new.txt", site.at("app/dangling")).unwrap();
    let sibling = site.at("app-old/a.txt").display().to_string();
    for path in ["..", "../app-old/a.txt", &sibling, "folder-link/new", "file-link", "dangling", "no/../file-link"] {
        assert!(matches!(site.workspace.resolve(path), Err(FileError::Outside { .. })), "{path}");
    }
}

#[test]
fn unusable_paths_are_named() {
    let site = Site::new();
    symlink("loop", site.at("app/loop")).unwrap();
    for path in ["loop", "a\0b", "a\nb", "~/notes", &"a/".repeat(3000)] {
        assert!(matches!(site.workspace.resolve(path), Err(FileError::BadPath { .. })), "{path}");
    }
}

#[test]
fn a_link_inside_is_written_through_and_stays_a_link() {
    let site = Site::new();
    symlink(site.at("app/src/a.txt"), site.at("app/alias")).unwrap();
    let change = site.change("alias", "new");
    assert_eq!(change.path.to_string(), "src/a.txt");
    change.commit().unwrap();
    assert_eq!(site.text("app/src/a.txt"), "new");
    assert!(site.at("app/alias").is_symlink());
}

#[test]
fn a_second_root_is_reached_by_absolute_path() {
    let site = Site::new();
    let workspace = Workspace::open(&[site.at("app"), site.at("app-old")]).unwrap();
    let path = workspace.resolve("../app-old/a.txt").unwrap();
    assert_eq!(path.read(MIB).unwrap(), b"secret");
    assert_eq!(PathBuf::from(path.to_string()), site.at("app-old/a.txt").canonicalize().unwrap());
}

#[test]
fn a_link_planted_after_the_check_is_not_followed() {
    let site = Site::new();
    let replace = site.change("src/a.txt", "new");
    let create = site.change("src/b.txt", "new");
    fs::rename(site.at("app/src"), site.at("app/moved")).unwrap();
    for target in ["../app-old", "moved"] {
        let _ = fs::remove_file(site.at("app/src"));
        symlink(target, site.at("app/src")).unwrap();
        assert!(replace.path.read(MIB).is_err() && replace.commit().is_err() && create.commit().is_err(), "{target}");
    }
    assert_eq!((site.text("app-old/a.txt"), site.text("app/moved/a.txt")), ("secret".into(), "inside".into()));
    assert!(!site.at("app-old/b.txt").exists() && !site.at("app/moved/b.txt").exists());
}

#[test]
fn a_repair_does_not_follow_a_folder_that_has_become_a_link() {
    let site = Site::new();
    let [file, link] = ["src/a.txt", "src/link"].map(|path| site.workspace.resolve(path).unwrap());
    fs::rename(site.at("app/src"), site.at("app/moved")).unwrap();
    symlink(site.at("app-old"), site.at("app/src")).unwrap();
    assert!(file.set_aside().is_err() && link.create_link("a.txt".as_ref()).is_err());
    let outside: Vec<_> = fs::read_dir(site.at("app-old")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(outside, ["a.txt"]);
}

#[test]
fn a_repair_takes_a_free_name_in_a_read_only_folder_and_links_to_any_target() {
    let site = Site::new();
    site.workspace.resolve("link").unwrap().create_link(&site.at("app-old")).unwrap();
    assert_eq!(fs::read_link(site.at("app/link")).unwrap(), site.at("app-old"));

    fs::write(site.at("app/src/a.txt.blocked-1"), "earlier").unwrap();
    fs::set_permissions(site.at("app/src"), fs::Permissions::from_mode(0o555)).unwrap();
    let aside = site.workspace.resolve("src/a.txt").unwrap().set_aside().unwrap();
    assert!(aside.ends_with("app/src/a.txt.blocked-2"), "{aside:?}");
    assert_eq!([site.text("app/src/a.txt.blocked-1"), site.text("app/src/a.txt.blocked-2")], ["earlier", "inside"]);
}

#[test]
fn a_file_that_changed_appeared_or_went_is_not_written() {
    let site = Site::new();
    let replace = site.change("src/a.txt", "new");
    let create = site.change("b.txt", "new");
    fs::write(site.at("app/src/a.txt"), "INSIDE").unwrap();
    fs::write(site.at("app/b.txt"), "").unwrap();
    assert!(matches!(replace.commit(), Err(FileError::Changed(_))));
    assert!(matches!(create.commit(), Err(FileError::Changed(_))));
    assert_eq!((site.text("app/src/a.txt"), site.text("app/b.txt")), ("INSIDE".into(), String::new()));
    assert_eq!(fs::read_dir(site.at("app/src")).unwrap().count(), 1, "no temporary file is left");

    fs::remove_dir_all(site.at("app/src")).unwrap();
    assert!(matches!(replace.commit(), Err(FileError::Changed(_))));
    assert!(!site.at("app/src").exists());
}

#[test]
fn permissions_are_kept_and_read_only_is_respected() {
    let site = Site::new();
    let file = site.at("app/src/a.txt");
    for mode in [0o755, 0o600, 0o666] {
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        site.change("src/a.txt", &mode.to_string()).commit().unwrap();
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(matches!(site.change("src/a.txt", "new").commit(), Err(FileError::ReadOnly(_))));
}

#[test]
fn pipes_and_sockets_are_refused_without_waiting() {
    let site = Site::new();
    assert!(std::process::Command::new("mkfifo").arg(site.at("app/pipe")).status().unwrap().success());
    let _listener = std::os::unix::net::UnixListener::bind(site.at("app/socket")).unwrap();
    for path in ["pipe", "socket"] {
        assert!(matches!(site.workspace.resolve(path).unwrap().read(MIB), Err(FileError::NotRegular(_))), "{path}");
    }
}

#[test]
fn racing_writers_lose_no_update() {
    let site = Site::new();
    site.change("count", "0").commit().unwrap();
    let increment = || {
        let mut change = site.change("count", "");
        let count: u32 = str::from_utf8(change.before.as_ref().unwrap()).unwrap().parse().unwrap();
        change.after = Some((count + 1).to_string().into());
        change.commit().is_ok()
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| while !increment() {}));
        }
    });
    assert_eq!(site.text("app/count"), "40");
}
