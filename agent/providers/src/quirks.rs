//! Request features that a service has refused. They are left out of all later requests.

use crate::ProviderError;
use crate::wire::Parameter;

const NO_IMAGES: [&str; 4] = ["image", "vision", "multimodal", "multi-modal"];
const NO_SYSTEM_ROLE: [&str; 6] =
    ["system role", "system message", "system prompt", "'system'", "\"system\"", "developer instruction"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Quirks {
    pub(crate) refused: Vec<Parameter>,
    pub(crate) has_no_system_role: bool,
    pub(crate) has_no_images: bool,
}

impl Quirks {
    /// Disables the feature that `error` names, and returns a notice for the user. `None` if it names none.
    pub(crate) fn learn(&mut self, error: &ProviderError, sent: Vec<Parameter>, sent_images: bool) -> Option<String> {
        // Servers report a chat template's error with status 500.
        if !matches!(error, ProviderError::Refused { status: 400 | 422 | 500, .. }) || error.is_overflow() {
            return None;
        }
        let service_message = error.service_message();
        let mentions = |words: &[&str]| words.iter().any(|word| service_message.contains(word));
        if let Some(parameter) = sent
            .into_iter()
            .find(|sent| sent.error_words.is_some_and(|words| mentions(&[sent.name]) || mentions(words)))
        {
            let notice = format!("refuses `{}`, so it is left out", parameter.name);
            self.refused.push(parameter);
            Some(notice)
        } else if sent_images && !self.has_no_images && mentions(&NO_IMAGES) {
            self.has_no_images = true;
            Some("refuses the images, so they are left out".to_owned())
        } else if !self.has_no_system_role
            && (mentions(&NO_SYSTEM_ROLE) || (mentions(&["role"]) && mentions(&["system", "alternate"])))
        {
            self.has_no_system_role = true;
            Some("refuses a system message, so that goes into the first user message".to_owned())
        } else {
            None
        }
    }
}
