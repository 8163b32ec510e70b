//! A server as the MCP Registry describes it, and the entry that runs it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::Entry;
use crate::entry::TOKEN;

const NEEDS_ARGUMENTS: &str = "It needs arguments that only you can know. See its documentation, and give them.";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Published {
    pub(crate) name: String,
    pub(crate) description: String,
    remotes: Vec<Remote>,
    packages: Vec<Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remote {
    #[serde(rename = "type")]
    transport: String,
    url: String,
    headers: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    registry_base_url: Option<String>,
    identifier: String,
    version: Option<String>,
    transport: Value,
    runtime_arguments: Vec<Input>,
    #[serde(rename = "packageArguments")]
    arguments: Vec<Input>,
    environment_variables: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    value: Option<String>,
    default: Option<String>,
    format: String,
    is_required: bool,
    is_secret: bool,
    /// What each `{NAME}` in the value stands for.
    variables: BTreeMap<String, Input>,
}

/// The variables that the user must supply. Each is `${NAME}` in the entry, except that a lone secret is the token.
#[derive(Default)]
struct Unknowns {
    secrets: Vec<String>,
}

impl Published {
    /// `io.github.someone/weather` is `weather`, and `com.example/mcp` is `example`.
    pub(crate) fn short_name(&self) -> &str {
        let (publisher, own) = self.name.rsplit_once('/').unwrap_or(("", &self.name));
        if ["mcp", "mcp-server", "server"].contains(&own) { publisher.rsplit('.').next().unwrap_or(own) } else { own }
    }

    /// An address comes first, as it runs nothing here. `arguments` replace those of a package.
    pub(crate) fn entry(&self, arguments: &[String]) -> Result<Entry, String> {
        let mut unknowns = Unknowns::default();
        let remote =
            self.remotes.iter().find(|remote| remote.transport == "streamable-http" && !remote.url.contains('{'));
        let entry = if let Some(Remote { url, headers, .. }) = remote.filter(|_| arguments.is_empty()) {
            Entry { headers: unknowns.values_of(headers), ..Entry::at(url) }
        } else {
            let package = self.packages.iter().find(|package| package.can_run());
            let none = "It has neither a Streamable HTTP address nor an npm, PyPI or OCI package on stdio.";
            package.ok_or(none)?.entry(arguments, &mut unknowns)?
        };
        Ok(unknowns.with_token(entry))
    }
}

impl Package {
    fn can_run(&self) -> bool {
        self.transport["type"].as_str().is_none_or(|transport| transport == "stdio")
            && ["npm", "pypi", "oci"].contains(&self.registry_type.as_str())
            && self.identifier.starts_with(|first| first != '-')
    }

    fn entry(&self, arguments: &[String], unknowns: &mut Unknowns) -> Result<Entry, String> {
        let mut env = unknowns.values_of(&self.environment_variables);
        let (start, mut options, package) = self.launcher()?;
        let mut given = unknowns.words_of(&self.runtime_arguments)?.into_iter();
        while let Some(word) = given.next() {
            // In the environment, a secret does not show in the list of processes.
            let is_variable = self.registry_type == "oci" && ["-e", "--env"].contains(&word.as_str());
            match is_variable.then(|| given.next()).flatten() {
                Some(variable) => {
                    let (name, value) = variable.split_once('=').unwrap_or((&variable, ""));
                    let value = if value.is_empty() { format!("${{{name}}}") } else { value.to_owned() };
                    env.entry(name.to_owned()).or_insert(value);
                }
                None if start.contains(&word.as_str()) || self.is_named(&word) => {}
                None => options.push(word),
            }
        }
        if self.registry_type == "oci" {
            options.extend(env.keys().flat_map(|name| ["-e".to_owned(), name.clone()]));
        }
        let arguments = if arguments.is_empty() { unknowns.words_of(&self.arguments)? } else { arguments.to_vec() };
        let words = start.iter().map(|word| (*word).to_owned()).chain(options).chain([package]).chain(arguments);
        Ok(Entry { env, ..Entry::running(words) })
    }

    /// With or without its tag.
    fn is_named(&self, word: &str) -> bool {
        self.identifier.strip_prefix(word).is_some_and(|tag| tag.is_empty() || tag.starts_with(':'))
    }

    /// The first words of its command, the options that say where it is published, and the package.
    fn launcher(&self) -> Result<(&'static [&'static str], Vec<String>, String), String> {
        let base = self.registry_base_url.as_deref().map(Url::parse).transpose();
        let base = base.map_err(|_| "Its `registryBaseUrl` is not an address.")?;
        // The public one is left to the launcher, which may be set up with a mirror of it.
        let private = base.filter(|base| {
            let labels: Vec<&str> = base.host_str().unwrap_or_default().split('.').collect();
            !matches!(labels[..], [.., "npmjs" | "pypi", "org"] | [.., "docker", "io"])
        });
        let address = private.as_ref().map(|base| base.as_str().trim_end_matches('/'));
        let pinned = |mark: &str| {
            self.version.iter().fold(self.identifier.clone(), |package, version| format!("{package}{mark}{version}"))
        };
        Ok(match self.registry_type.as_str() {
            "npm" => (&["npx", "-y"], address.iter().map(|base| format!("--registry={base}")).collect(), pinned("@")),
            "pypi" => {
                let index = address.iter().map(|base| format!("--index={}/simple", base.trim_end_matches("/simple")));
                (&["uvx"], index.collect(), pinned("=="))
            }
            _ => {
                let host = private.as_ref().map(Url::authority).filter(|host| !self.identifier.starts_with(host));
                let image = host.map_or_else(|| self.identifier.clone(), |host| format!("{host}/{}", self.identifier));
                (&["docker", "run", "-i", "--rm"], Vec::new(), image)
            }
        })
    }
}

impl Unknowns {
    fn values_of(&mut self, inputs: &[Input]) -> BTreeMap<String, String> {
        let needed = inputs.iter().filter(|input| input.is_needed());
        needed.map(|input| (input.name.clone(), self.value_of(input))).collect()
    }

    fn words_of(&mut self, arguments: &[Input]) -> Result<Vec<String>, String> {
        let mut words = Vec::new();
        for argument in arguments.iter().filter(|argument| argument.is_needed()) {
            let secrets = self.secrets.len();
            let value = self.value_of(argument);
            if value.contains("${") && self.secrets.len() == secrets && !value.contains('=') {
                return Err(NEEDS_ARGUMENTS.to_owned());
            }
            match (argument.kind == "named", argument.format.as_str(), value.as_str()) {
                (true, "boolean", "false") => {}
                (true, "boolean", "true") => words.push(argument.name.clone()),
                (true, ..) => words.extend([argument.name.clone(), value]),
                _ => words.push(value),
            }
        }
        Ok(words)
    }

    fn value_of(&mut self, input: &Input) -> String {
        let is_authorization = input.name.eq_ignore_ascii_case("authorization");
        let Some(template) = input.value.as_ref().or(input.default.as_ref()) else {
            let scheme = if is_authorization { "Bearer " } else { "" };
            return format!("{scheme}{}", self.variable(&input.name, input.is_secret || is_authorization));
        };
        if !input.has_variables() {
            return template.clone();
        }
        // Listings write `{NAME}`, and some `${NAME}`.
        let template = template.replace("${", "{").replace('{', "${");
        let filled = helve_process::expand(&template, |name| {
            let variable = input.variables.get(name);
            let is_secret = variable.map_or(is_authorization, |variable| variable.is_secret) || input.is_secret;
            let fixed = variable.and_then(|variable| variable.value.clone().or(variable.default.clone()));
            Ok::<_, std::convert::Infallible>(fixed.unwrap_or_else(|| self.variable(name, is_secret)))
        });
        filled.unwrap_or_default()
    }

    fn variable(&mut self, name: &str, is_secret: bool) -> String {
        let variable = format!("${{{}}}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase());
        if is_secret && !self.secrets.contains(&variable) {
            self.secrets.push(variable.clone());
        }
        variable
    }

    fn with_token(self, mut entry: Entry) -> Entry {
        if let [only] = &self.secrets[..] {
            for text in entry.env.values_mut().chain(entry.headers.values_mut()).chain(&mut entry.args) {
                *text = text.replace(only, TOKEN);
            }
        }
        entry
    }
}

impl Input {
    /// An optional one counts if its value is fixed, or if a part of it is required.
    fn is_needed(&self) -> bool {
        let is_whole = !self.has_variables() || self.variables.values().any(|part| part.is_required);
        self.is_required || (self.value.is_some() && is_whole)
    }

    /// Other braces are plain text. Listings often leave a secret's variable undeclared.
    fn has_variables(&self) -> bool {
        let template = self.value.as_ref().or(self.default.as_ref()).map_or("", String::as_str);
        let is_secret = self.is_secret || self.name.eq_ignore_ascii_case("authorization");
        template.contains("${") || (template.contains('{') && (is_secret || !self.variables.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry_for(published: Value) -> String {
        let entry = serde_json::from_value::<Published>(published).unwrap().entry(&[]);
        entry.map_or_else(|problem| problem, |entry| entry.describe())
    }

    #[test]
    fn each_field_of_a_package_is_honoured() {
        let token = json!({ "type": "named", "name": "-e", "value": "KEY={key}", "variables": { "key": { "isRequired": true, "isSecret": true } } });
        let fixed = json!([{ "name": "MODE", "value": "stdio" }, { "name": "EXTRA" }]);
        let folder = json!([{ "type": "positional", "isRequired": true }]);
        let flags = [("-i", "true"), ("--init", "true"), ("--tty", "false")]
            .map(|(name, value)| json!({ "type": "named", "name": name, "value": value, "format": "boolean" }));
        for (package, meant) in [
            (
                json!({ "registryType": "npm", "registryBaseUrl": "https://own.example/", "environmentVariables": fixed }),
                "MODE=\"stdio\" npx -y '--registry=https://own.example' sums",
            ),
            (
                json!({ "registryType": "oci", "registryBaseUrl": "https://own.example", "runtimeArguments": [token] }),
                "KEY=\"${token}\" docker run -i --rm -e KEY own.example/sums",
            ),
            (json!({ "registryType": "oci", "runtimeArguments": flags }), "docker run -i --rm --init sums"),
            (json!({ "registryType": "npm", "packageArguments": [{ "value": "{a}" }] }), "npx -y sums '{a}'"),
            (json!({ "registryType": "pypi", "version": "1" }), "uvx 'sums==1'"),
            (json!({ "registryType": "npm", "packageArguments": folder }), NEEDS_ARGUMENTS),
        ] {
            let mut package = package;
            package["identifier"] = "sums".into();
            assert_eq!(entry_for(json!({ "packages": [package] })), meant);
        }
    }

    #[test]
    fn the_token_goes_only_into_the_secret_header_and_keeps_its_scheme() {
        let headers = json!([
            { "name": "Authorization", "value": "Token {key}", "isRequired": true },
            { "name": "X-Region", "isRequired": true },
        ]);
        let remote = json!({ "type": "streamable-http", "url": "https://own.example/mcp", "headers": headers });
        let meant = "https://own.example/mcp\nAuthorization: Token ${token}\nX-Region: ${X_REGION}";
        assert_eq!(entry_for(json!({ "remotes": [remote] })), meant);
    }
}
