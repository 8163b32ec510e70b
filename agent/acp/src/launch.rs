use helve_host::{AgentOptions, Host};

/// What the command line has decided.
pub struct Launch {
    pub host: Host,
    /// If not, each session works in the folders that it names.
    pub are_roots_given: bool,
    pub options: AgentOptions,
}
