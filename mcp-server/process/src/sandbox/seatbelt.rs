use std::ffi::OsString;
use std::fmt::Write;

use super::{Access, Sandbox};

pub(super) const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// The last rule that matches decides. Paths go in as parameters, so that none can be read as part of the profile.
pub(super) fn words(sandbox: &Sandbox) -> Vec<OsString> {
    let mut profile = "(version 1)(allow default)(deny file-write*)(allow file-write* (subpath \"/dev\"))".to_owned();
    if !sandbox.has_network() {
        profile.push_str("(deny network*)");
    }
    let mut words: Vec<OsString> = vec![PROGRAM.into()];
    for (index, (path, access)) in sandbox.paths.iter().enumerate() {
        let rule = match access {
            Access::Write => "allow file-write*",
            Access::Read | Access::Protected => "deny file-write*",
            Access::Secret | Access::Hidden => "deny file-read* file-write*",
        };
        let _ = write!(profile, "({rule} (subpath (param \"P{index}\")))");
        let mut definition = OsString::from(format!("-DP{index}="));
        definition.push(path);
        words.push(definition);
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mechanism;

    #[test]
    fn paths_stay_out_of_the_profile() {
        let paths = vec![("/a\")(allow default".into(), Access::Write), ("/a/.git".into(), Access::Protected)];
        let words = words(&Sandbox {
            mechanism: Mechanism::Seatbelt,
            network: crate::Network::None,
            variables: Vec::new(),
            paths,
            scratch: tempfile::tempdir().unwrap(),
        });
        assert_eq!(words[1..3], ["-DP0=/a\")(allow default", "-DP1=/a/.git"]);
        let rules =
            "(deny network*)(allow file-write* (subpath (param \"P0\")))(deny file-write* (subpath (param \"P1\")))";
        assert!(words[4].to_str().unwrap().ends_with(rules));
    }
}
