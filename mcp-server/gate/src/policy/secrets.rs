//! The files in which people and programs keep credentials, in the workspace and in the home folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf, is_separator};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::place::Place;
use super::protected::{fold, folded_names, has_run};

const NAMES: &str = ".boto .dev.vars .dockercfg .env .envrc .git-credentials .htpasswd .my.cnf .mylogin.cnf .netrc \
    .pgpass .pypirc .s3cfg .secrets .terraformrc .vault-token _netrc kubeconfig";
const STARTS: [&str; 5] = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const ENDS: &str = ".env .jks .kdbx .key .keystore .keytab .kubeconfig .ovpn .p12 .p8 .pem .pfx .ppk .tfstate \
    .tfstate.backup";
/// Secret with one of [`DATA_ENDS`] as their extension. With any other they are source code.
const STEMS: &str = ".credentials application_default_credentials client_secret client_secrets credentials secrets \
    service-account service_account serviceaccountkey";
const DATA_ENDS: [&str; 9] = ["", "csv", "db", "ini", "json", "tfrc.json", "toml", "yaml", "yml"];
const HARMLESS_ENDS: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];

/// Each with all that is in it. They usually lie in the home folder.
const PATHS: &str = ".aws .azure .bundle/credentials .cache/huggingface/stored_tokens .cache/huggingface/token \
    .claude.json .codex/auth.json .config/1Password .config/BraveSoftware .config/chromium .config/configstore \
    .config/containers/auth.json .config/doctl .config/gcloud .config/gh .config/github-copilot .config/glab-cli \
    .config/google-chrome .config/hub .config/op .config/rclone .config/sops .config/stripe .databrickscfg \
    .docker/config.json .fly/config.yml .gemini/oauth_creds.json .gnupg .kaggle .kube .local/share/keyrings \
    .local/share/opencode/auth.json .mozilla .oci .password-store .pki .sentryclirc .ssh .subversion/auth .thunderbird";
const MACOS_PATHS: [&str; 3] = ["Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome"];

/// Settings, which are secret only if they hold a credential. Most hold none, and builds need them.
const SETTINGS: &str = ".bash_profile .bashrc .bunfig.toml .condarc .gitconfig .mcp.json .npmrc .profile .yarnrc \
    .yarnrc.yml .zprofile .zshenv .zshrc bunfig.toml gradle.properties mcp.json nuget.config pip.conf pip.ini";
const SETTINGS_PATHS: [&str; 5] =
    [".bundle/config", ".cargo/config.toml", ".codex/config.toml", ".git/config", ".m2/settings.xml"];
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// In the home folder, a name that contains one of these is secret.
const HOME_NAME_PARTS: [&str; 6] = ["_history", "auth.", "credential", "creds", "secret", "token"];
const MAX_LISTED: usize = 1000;

/// A search calls this for every file, so the usual case must not read the file.
pub(super) fn is_secret(place: Place<'_>) -> bool {
    let name = place.relative.file_name().unwrap_or_default().to_string_lossy();
    let name = fold(&name);
    let (stem, ending) =
        name.split_at(name.bytes().skip(1).position(|byte| byte == b'.').map_or(name.len(), |at| at + 1));
    let has_hidden_part = parts(place.relative).any(|part| part.starts_with(b"."));
    let is_named = TABLES.names.contains(&&*name)
        || STARTS.iter().any(|start| name.starts_with(start))
        || TABLES.ends.iter().any(|end| name.ends_with(end))
        || (TABLES.stems.contains(&stem)
            && DATA_ENDS.contains(&ending.trim_start_matches('.'))
            && !place.absolute.is_dir())
        || (has_hidden_part && is_in_secret_path(place.relative));
    let is_environment = || place.absolute.join("pyvenv.cfg").is_file();
    (is_named && !HARMLESS_ENDS.iter().any(|end| name.ends_with(end)) && !is_environment())
        || (has_settings_name(&name, place) && holds_credential(place.absolute))
}

/// Whether it is of a kind that is secret while it holds a credential.
pub(crate) fn is_settings(place: Place<'_>) -> bool {
    has_settings_name(&fold(&place.relative.file_name().unwrap_or_default().to_string_lossy()), place)
}

fn has_settings_name(folded_name: &str, place: Place<'_>) -> bool {
    TABLES.settings.contains(&folded_name)
        || folded_name.ends_with(".tfvars")
        || place.relative.as_os_str() == "auth.json"
        || SETTINGS_PATHS.iter().any(|path| path.ends_with(folded_name) && place.relative.ends_with(path))
}

struct Tables {
    names: Vec<&'static str>,
    ends: Vec<&'static str>,
    stems: Vec<&'static str>,
    settings: Vec<&'static str>,
    paths: Vec<Vec<String>>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let [names, ends, stems, settings] = [NAMES, ENDS, STEMS, SETTINGS].map(|list| list.split(' ').collect());
    Tables { names, ends, stems, settings, paths: PATHS.split(' ').map(|path| folded_names(Path::new(path))).collect() }
});

/// As bytes, which is quicker than by components.
fn parts(path: &Path) -> impl Iterator<Item = &[u8]> {
    path.as_os_str().as_encoded_bytes().split(|byte| is_separator(char::from(*byte)))
}

fn is_in_secret_path(path: &Path) -> bool {
    let names = folded_names(path);
    TABLES.paths.iter().any(|secret| has_run(&names, secret))
}

/// A reference to a variable is not a credential. A file that cannot be read counts as holding one.
fn holds_credential(file: &Path) -> bool {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let key = r#"(token|password|passwd|secret|[_.-]key|apikey|_auth|authident)("? *(=|:|>|value=)|"? ")"#;
        let others = r#"(bearer|basic) [^\s$"]{8}|://[^/\s:@]+:[^/\s@$]+@|"(github-oauth|gitlab-token)""#;
        Regex::new(&format!(r#"(?i-u){key} *["']?[^\s"'$<{{]{{4}}|{others}"#)).expect("a valid pattern")
    });
    let mut bytes = Vec::new();
    file.is_file()
        && (File::open(file).and_then(|file| file.take(MAX_SETTINGS_BYTES).read_to_end(&mut bytes)).is_err()
            || CREDENTIAL.is_match(&bytes))
}

/// The secret paths that exist in `home`: the known ones, and those with a secret-like name near the top of a program's
/// folder.
pub(crate) fn in_home(home: &Path) -> Vec<PathBuf> {
    let config = std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    let moved = PATHS.split(' ').filter_map(|path| Some(config.join(path.strip_prefix(".config/")?)));
    let known = PATHS.split(' ').chain(MACOS_PATHS).map(|path| home.join(path)).chain(moved);
    let mut found: Vec<PathBuf> = known.filter(|path| path.exists()).collect();

    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_LISTED);
    let hidden = children(home).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
    let folders = hidden.chain(children(&config)).map(|entry| entry.path()).chain([home.to_owned()]);
    for entry in folders.flat_map(|folder| children(&folder)) {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let place = Place { absolute: &path, relative: path.strip_prefix(home).unwrap_or(&path) };
        let is_suspect = is_secret(place) || HOME_NAME_PARTS.iter().any(|part| name.contains(part));
        if is_suspect && path.is_file() && !found.iter().any(|known| path.starts_with(known)) {
            found.push(path);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(relative: &str, content: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let absolute = folder.path().join(relative);
        fs::create_dir_all(absolute.parent().unwrap()).unwrap();
        fs::write(&absolute, content).unwrap();
        is_secret(Place { absolute: &absolute, relative: Path::new(relative) })
    }

    #[test]
    fn secrets_are_told_from_templates_and_source_code() {
        let secret = ".env api/.ENV.local prod.env tls/server.key id_ed25519 .aws/config infra/terraform.tfstate \
            a.tfstate.backup credentials config/secrets.yml .cargo/credentials.toml .docker/config.json .Kube/config \
            .config/gh/hosts.yml .terraform.d/credentials.tfrc.json";
        for path in secret.split(' ') {
            assert!(check(path, ""), "{path}");
        }
        let ordinary = ".env.example id_rsa.pub src/env.rs keys.md .env/lib/site.py src/credentials.rs secrets.py \
            credentials/index.ts .config/nextest.toml .docker/Dockerfile é.é";
        for path in ordinary.split(' ') {
            assert!(!check(path, ""), "{path}");
        }
    }

    #[test]
    fn settings_are_secret_only_with_a_credential() {
        for (path, content, expected) in [
            (".npmrc", "//registry.example/:_authToken=hunter2", true),
            (".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}\nalways-auth=true\nsave-exact=true", false),
            (".yarnrc.yml", "npmAuthToken: \"hunter2\"", true),
            ("pip.conf", "index-url = https://me:hunter2@index.example/simple", true),
            (".git/config", "url = https://git.example/a.git\nsigningkey = ABCD1234", false),
            (".m2/settings.xml", "<password>hunter2</password>", true),
            ("prod.tfvars", "db_password = \"hunter2\"", true),
            (".cursor/mcp.json", r#"{"headers": {"Authorization": "Bearer hunter2hunter2"}}"#, true),
            (".cursor/mcp.json", r#"{"env": {"API_KEY": "${env:API_KEY}"}}"#, false),
            ("locales/auth.json", r#"{"password": "Password"}"#, false),
        ] {
            assert_eq!(check(path, content), expected, "{path}: {content}");
        }
    }
}
