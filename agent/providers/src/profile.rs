//! How much help a model needs.

use schemars::JsonSchema;
use serde::Deserialize;

/// Above the models that are sold as 4B, and below the 7B ones.
const SMALL_BELOW: u64 = 5_000_000_000;

/// `small` gives a model fewer tools, more examples, reminders and no randomness. `standard` does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ModelProfile {
    #[default]
    Standard,
    Small,
}

impl ModelProfile {
    pub(crate) fn of_size(parameters: Option<u64>) -> Self {
        if parameters.is_some_and(|count| (1..SMALL_BELOW).contains(&count)) { Self::Small } else { Self::Standard }
    }
}
