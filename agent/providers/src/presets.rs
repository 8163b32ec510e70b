//! What is known of particular services.

use url::Url;

use crate::effort::EffortStyle::{
    self, Anthropic, ChatTemplate, ChatTemplateAndField, DeepSeek, Field, FieldUpToHigh, Nested, Ollama, Unsupported,
};
use crate::wire::Wire;

#[derive(Debug, PartialEq, Eq)]
pub struct Preset {
    /// As `kind` and `--provider` take it.
    pub name: &'static str,
    pub title: &'static str,
    /// Empty where each account has its own.
    pub base_url: &'static str,
    /// The usual variable for its key.
    pub key_variable: Option<&'static str>,
    pub(crate) wire: Wire,
    pub(crate) effort: EffortStyle,
}

const fn hosted(
    name: &'static str,
    title: &'static str,
    base_url: &'static str,
    key: &'static str,
    effort: EffortStyle,
) -> Preset {
    Preset { name, title, base_url, key_variable: Some(key), wire: Wire::OpenAi, effort }
}

const fn local(name: &'static str, title: &'static str, base_url: &'static str, effort: EffortStyle) -> Preset {
    Preset { name, title, base_url, key_variable: None, wire: Wire::OpenAi, effort }
}

#[rustfmt::skip]
pub static PRESETS: [Preset; 13] = [
    hosted("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", Field),
    hosted("azure", "Azure", "", "AZURE_OPENAI_API_KEY", Field),
    Preset { wire: Wire::Anthropic, ..hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", Anthropic) },
    hosted("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", FieldUpToHigh),
    hosted("deepseek", "DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", DeepSeek),
    hosted("together", "Together", "https://api.together.ai/v1", "TOGETHER_API_KEY", FieldUpToHigh),
    hosted("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", Field),
    hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", Nested),
    hosted("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", FieldUpToHigh),
    Preset { wire: Wire::Ollama, ..local("ollama", "Ollama", "http://127.0.0.1:11434", Ollama) },
    local("lmstudio", "LM Studio", "http://127.0.0.1:1234/v1", Unsupported),
    local("llamacpp", "llama.cpp", "http://127.0.0.1:8080/v1", ChatTemplate),
    local("vllm", "vLLM", "http://127.0.0.1:8000/v1", ChatTemplateAndField),
];

impl Preset {
    /// Whether it is a server that users run themselves.
    pub(crate) fn is_self_hosted(&self) -> bool {
        self.key_variable.is_none()
    }

    /// Letter case and punctuation do not matter: `llama.cpp` and `LM Studio` are found.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name: String = name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        PRESETS.iter().find(|preset| preset.name == name.trim_end_matches("compatible"))
    }

    /// The hosted service that `url` belongs to.
    pub(crate) fn hosting(url: &Url) -> Option<&'static Self> {
        let host = url.domain().filter(|_| url.scheme() == "https")?;
        if host.ends_with(".openai.azure.com") {
            return Self::named("azure");
        }
        PRESETS.iter().find(|preset| Url::parse(preset.base_url).is_ok_and(|own| own.domain() == Some(host)))
    }
}

#[cfg(test)]
mod tests {
    use crate::Provider;

    #[test]
    fn a_services_usual_key_is_offered_to_its_own_host_only() {
        let variable = |url| Provider::at(url).unwrap().usual_key_variable();
        assert_eq!(variable("https://api.x.ai/v1"), Some("XAI_API_KEY"));
        assert_eq!(variable("https://mine.openai.azure.com/openai/v1"), Some("AZURE_OPENAI_API_KEY"));
        assert_eq!([variable("https://api.x.ai.example/v1"), variable("http://api.x.ai/v1")], [None, None]);
    }
}
