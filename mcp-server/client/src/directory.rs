use futures::future::BoxFuture;

use crate::Definition;

/// What the settings and the keychain say about servers. It is asked each time, so that a change counts at once.
pub trait Directory: Send + Sync {
    /// The user's own come first.
    fn definitions(&self) -> Vec<Definition>;

    /// The user's `mcpRegistry`.
    fn registry(&self) -> Option<String>;

    /// Variables that hold keys, which a project's server cannot ask for.
    fn withheld_variables(&self) -> Vec<String>;

    /// From the keychain.
    fn secret<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, String>>;

    /// `None` removes it.
    fn set_secret<'a>(&'a self, key: &'a str, secret: Option<String>) -> BoxFuture<'a, Result<(), String>>;
}
