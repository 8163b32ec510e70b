use helve_gate::{
    Call, Detail, Effect, Hints, Loaded, Meta, Output, Question, SERVERS_GROUP, ServerLocation, Tool, ToolError,
    ToolKind, WriteKind,
};
use helve_wording::count;
use helve_workspace::MIB;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Definition, Entry, Kind, Servers, project_file};

/// Add an MCP server to the project and connect to it: by its name from `search_servers`, or with a url or a command.
///
/// It is saved in `helve.jsonc` once it has answered. The user approves its exact command or address.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AddServer {
    /// Its name in the catalog or the registry, or with `url` or `command` a name for it.
    #[schemars(length(min = 1, max = 200))]
    name: String,
    /// Its Streamable HTTP endpoint.
    #[schemars(length(min = 1, max = 2000))]
    url: Option<String>,
    /// The program that serves it on stdio.
    #[schemars(length(min = 1, max = 1000))]
    command: Option<String>,
    /// The program's or the package's arguments.
    #[schemars(length(max = 50))]
    args: Option<Vec<String>>,
    /// The names of the variables that the program needs, such as `API_KEY`. The user is asked for their values, which
    /// are never saved in the project.
    #[schemars(length(max = 20), inner(regex(pattern = "^[A-Za-z_][A-Za-z0-9_]*$")))]
    env: Option<Vec<String>>,
}

impl Tool<Servers> for AddServer {
    const NAME: &str = "add_server";
    const GROUP: &str = SERVERS_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta { usage: "env has variables' names.", ..Meta::new(ToolKind::Other, "Add server") };

    async fn run(self, call: &Call, servers: &Servers) -> Result<Output, ToolError> {
        let target = call.path_to_write(project_file::NAME)?;
        let env = Entry::passing(self.env.unwrap_or_default());
        let given = Entry {
            command: self.command,
            url: self.url,
            args: self.args.unwrap_or_default(),
            env,
            ..Entry::default()
        };
        if given.command.is_none() && given.url.is_none() && self.name.contains('/') {
            servers.permit_registry(call).await?;
        }
        let server = call
            .patiently("looking the server up", servers.resolve(self.name.trim(), given))
            .await?
            .map_err(ToolError::Failed)?;
        if let Some(present) = servers.already_present(&server).map_err(ToolError::Refused)? {
            call.load_group(&present.group()).await?;
            let text = format!("The server {} was there already, and is connected.", present.name);
            return Ok(Output { loaded: Some(Loaded::NewGroup(present.group())), ..Output::new(text, "connected") });
        }
        // A file that cannot take it is found before anyone is asked.
        project_file::with_server(target.read_if_present(MIB)?.as_deref(), &server).map_err(ToolError::Failed)?;
        let location = servers.location(&server)?;
        call.permit(Effect::AddServer(&location), || servers.question(&server, &location)).await?;

        let has_secrets = servers.ask_for_secrets(&server, call).await?;

        // A server that still wants a login or a variable is added anyway, since the user can supply those later.
        let checked = match call.patiently("connecting to the server", servers.check(&server)).await? {
            Err(ToolError::Refused(needs_login)) => Err(needs_login),
            Err(problem) => {
                // A wrong value may be the cause, so the next try asks again.
                if has_secrets {
                    servers.log_out(&server).await.unwrap_or_else(|problem| call.tell_user(&problem));
                }
                return Err(ToolError::Failed(format!("It was not added. {problem}")));
            }
            Ok(tools) => Ok(tools),
        };
        let before = target.read_if_present(MIB)?;
        let after = project_file::with_server(before.as_deref(), &server).map_err(ToolError::Failed)?;
        servers.approve(&server.entry)?;
        call.write(target.already_approved(), WriteKind::Passage, before, Some(after)).await?;
        let added = format!("Added {} to {}", server.name, project_file::NAME);
        let tools = checked
            .map_err(|needs_login| ToolError::Failed(format!("{added}, but it is not connected. {needs_login}")))?;
        let text = format!("{added}, and it is connected. Its tools are: {:.4000}.", tools.join(", "));
        Ok(Output {
            loaded: Some(Loaded::NewGroup(server.group())),
            ..Output::new(text, count(tools.len(), "tool", "tools"))
        })
    }
}

impl Servers {
    fn question(&self, server: &Definition, location: &ServerLocation) -> Question {
        let caution = match (self.listing_of(&server.entry).map(|listing| listing.kind), location) {
            (Some(Kind::Documentation), _) => {
                "It is a public documentation server, and will be sent the agent's questions."
            }
            (Some(Kind::Account | Kind::TokenAccount), _) => "Once you have logged in, it acts in your account.",
            (Some(Kind::Program), _) => "It is downloaded and runs on this machine, outside the sandbox.",
            (None, ServerLocation::Command(_)) => {
                "Helve knows nothing of it. It runs on this machine, outside the sandbox."
            }
            (None, ServerLocation::Address(_)) => {
                "Helve knows nothing of it. It will be sent what the agent gives its tools."
            }
        };
        let title = format!("Add the MCP server {} to {}", server.name, project_file::NAME);
        Question::new(title, Detail::of_server(location, server.entry.describe())).with_caution(caution)
    }
}
