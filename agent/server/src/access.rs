//! Who gets in: the one check of a credential, and the pairing that gives one out.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use helve_listener::is_same_secret;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::devices::{Device, Devices};

pub(crate) const INVITATION_MINUTES: u64 = 10;
const WRONG_CODES_A_MINUTE: usize = 5;
const WRONG_CREDENTIALS_A_MINUTE: usize = 30;
/// A secret this long cannot be guessed, so others' guesses need not lock its owner out.
const UNGUESSABLE_CHARS: usize = 20;
/// Crockford's base 32, which has no letters that look like digits.
const CODE_LETTERS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Unknown,
    TooManyGuesses,
    Failed(String),
}

pub(crate) enum Visitor {
    Device(Device),
    Script,
}

/// Either one pairs a browser, and that spends both.
#[derive(Clone)]
pub(crate) struct PairingSecrets {
    pub(crate) link: String,
    pub(crate) code: String,
    /// By the wall clock, which goes on while the machine sleeps.
    expires: SystemTime,
}

pub(crate) struct Access {
    devices: Devices,
    token: Option<String>,
    invited: Mutex<Option<PairingSecrets>>,
    wrong_codes: Mutex<Guesses>,
    wrong_credentials: Mutex<Guesses>,
}

/// They are counted for all visitors together, since behind a proxy all have one address.
struct Guesses {
    limit: usize,
    latest: VecDeque<SystemTime>,
}

impl Guesses {
    fn up_to(limit: usize) -> Mutex<Self> {
        Mutex::new(Self { limit, latest: VecDeque::new() })
    }

    /// `found` is what `presented` opens, if it is right.
    fn judge<T>(&mut self, presented: &str, found: Option<T>, now: SystemTime) -> Result<T, Refusal> {
        self.latest.retain(|time| now.duration_since(*time).is_ok_and(|age| age < Duration::from_mins(1)));
        match found {
            Some(found) if presented.len() >= UNGUESSABLE_CHARS => Ok(found),
            _ if self.latest.len() >= self.limit => Err(Refusal::TooManyGuesses),
            Some(found) => Ok(found),
            None => {
                self.latest.push_back(now);
                Err(Refusal::Unknown)
            }
        }
    }
}

impl Access {
    pub(crate) fn new(devices: Devices, token: Option<String>) -> Self {
        Self {
            devices,
            token,
            invited: Mutex::default(),
            wrong_codes: Guesses::up_to(WRONG_CODES_A_MINUTE),
            wrong_credentials: Guesses::up_to(WRONG_CREDENTIALS_A_MINUTE),
        }
    }

    pub(crate) fn admit(&self, credential: &str) -> Result<Visitor, Refusal> {
        let is_script = self.token.as_ref().is_some_and(|token| is_same_secret(credential, token));
        let found = if is_script {
            Some(Visitor::Script)
        } else {
            self.devices.with_credential(credential).map(Visitor::Device)
        };
        self.wrong_credentials.lock().judge(credential, found, SystemTime::now())
    }

    pub(crate) fn invite(&self) -> PairingSecrets {
        // These bits of a UUID are all random.
        let random = Uuid::new_v4().into_bytes().into_iter().skip(8);
        let code = random.map(|byte| char::from(CODE_LETTERS[usize::from(byte % 32)])).collect();
        let expires = SystemTime::now() + Duration::from_mins(INVITATION_MINUTES);
        self.invited.lock().insert(PairingSecrets { link: Uuid::new_v4().simple().to_string(), code, expires }).clone()
    }

    /// Returns the new device's credential.
    pub(crate) fn pair(&self, presented: &str, name: &str, now: SystemTime) -> Result<String, Refusal> {
        let typed = presented.to_uppercase().replace(['-', ' '], "").replace('O', "0").replace(['I', 'L'], "1");
        let mut invited = self.invited.lock();
        let opened = invited.as_ref().filter(|secrets| now < secrets.expires).and_then(
            |PairingSecrets { link, code, .. }| {
                [(presented, link), (&typed, code)].into_iter().find(|(given, own)| is_same_secret(given, own))
            },
        );
        self.wrong_codes.lock().judge(opened.map_or("", |(_, own)| own), opened, now)?;
        let credential = self.devices.add(name).map_err(|error| Refusal::Failed(format!("{error:#}")))?;
        *invited = None;
        Ok(credential)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access() -> (Access, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (Access::new(Devices::in_folder(folder.path().into()), None), folder)
    }

    #[test]
    fn an_invitation_pairs_once_and_only_while_it_is_fresh() {
        let (access, _folder) = access();
        let now = SystemTime::now();
        let replaced = access.invite();
        let PairingSecrets { link, code, .. } = access.invite();
        assert_eq!(access.pair(&replaced.link, "", now), Err(Refusal::Unknown));
        assert_eq!(access.pair(&link, "", now + Duration::from_mins(11)), Err(Refusal::Unknown));
        let typed = format!("{}-{} ", &code[..4], &code[4..]).to_lowercase().replace('0', "o");
        assert!(access.admit(&access.pair(&typed, "", now).unwrap()).is_ok());
        assert_eq!(access.pair(&link, "", now), Err(Refusal::Unknown));
    }

    #[test]
    fn guesses_lock_the_typed_code_for_a_minute_and_never_the_link() {
        let (access, _folder) = access();
        let now = SystemTime::now();
        let PairingSecrets { link, code, .. } = access.invite();
        for _ in 0..WRONG_CODES_A_MINUTE {
            assert_eq!(access.pair("guess", "", now), Err(Refusal::Unknown));
        }
        for padded in [code.clone(), code + &"-".repeat(30)] {
            assert_eq!(access.pair(&padded, "", now), Err(Refusal::TooManyGuesses));
        }
        assert!(access.pair(&link, "", now).is_ok());
        assert!(access.pair(&access.invite().code, "", now + Duration::from_secs(61)).is_ok());
    }
}
