//! From a method's name to the code that answers it.

use std::sync::Arc;

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::CancelNotification;
use agent_client_protocol::{Error, ErrorCode, UntypedMessage};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::agent::Agent;
use crate::client::Client;
use crate::protocol::{
    Configure, DebugEvent, FindFiles, Invite, Leave, ListCommands, ListDevices, ListGrants, ListLive, ListModels,
    Method, ReadAbout, ReadEarlier, ReadFile, ReadResult, Register, Revoke, RevokeDevice, RunCommand, Save, StartMcp,
    StopCommand, StopMcp, StopServing, TryProvider,
};

pub(crate) async fn answer(agent: Arc<Agent>, client: Client, request: UntypedMessage, responder: Responder) {
    let (method, params) = request.into_parts();
    let result = route(&agent, &client, &method, params).await;
    let opened = result.as_ref().ok().and_then(|result| Some(result["sessionId"].as_str()?.to_owned()));
    let _ = responder.respond_with_result(result);
    // Only now, since a client drops updates for a session that it has not heard of.
    opened.inspect(|id| agent.send_commands(&client, id));
}

/// A notification has no answer, so a malformed one is ignored.
pub(crate) fn handle_notification(agent: &Agent, UntypedMessage { method, params }: UntypedMessage) {
    let _ = match (method.as_str(), agent.window()) {
        ("session/cancel", _) => read(params).map(|CancelNotification { session_id, .. }| agent.cancel(&session_id.0)),
        (DebugEvent::NAME, Some(window)) => read(params).map(|event| window.debug.receive(event)),
        _ => Ok(()),
    };
}

async fn route(agent: &Agent, client: &Client, method: &str, params: Value) -> Result<Value, Error> {
    let window = || agent.window().ok_or_else(|| failure(&format!("Send {} first.", Configure::NAME)));
    match method {
        "initialize" => result(Ok(agent.initialize(read(params)?))),
        "session/new" => result(agent.new_session(client, read(params)?).await),
        "session/load" => result(agent.load_session(client, read(params)?).await),
        "session/list" => result(agent.list_sessions(read(params)?)),
        "session/close" => result(Ok(agent.close_session(read(params)?).await)),
        "session/delete" => result(agent.delete_session(read(params)?).await),
        "session/set_config_option" => result(agent.set_option(read(params)?).await),
        "session/prompt" => result(agent.prompt(read(params)?).await),
        Configure::NAME => result_of::<Configure>(agent.open_window(client).configure(read(params)?)),
        RunCommand::NAME => result_of::<RunCommand>(agent.command(read(params)?)),
        ReadResult::NAME => result_of::<ReadResult>(agent.read_result(&read(params)?)),
        Leave::NAME => result_of::<Leave>(Ok(agent.leave(read(params)?).await)),
        ReadAbout::NAME => result_of::<ReadAbout>(Ok(window()?.about().await)),
        ListLive::NAME => result_of::<ListLive>(Ok(window()?.live_chats())),
        ListModels::NAME => {
            let chat = params["sessionId"].as_str().and_then(|id| agent.open_chat(id).ok());
            result_of::<ListModels>(window()?.list_models(chat.as_deref()).await)
        }
        TryProvider::NAME => {
            let TryProvider { provider, key } = read(params)?;
            result_of::<TryProvider>(window()?.hub.host().try_provider(provider, &key).await)
        }
        Save::NAME => {
            let (Save { session_id, setting }, window) = (read(params)?, window()?);
            result_of::<Save>(async { window.save(&*agent.open_chat(&session_id)?, setting).await }.await)
        }
        ReadFile::NAME => result_of::<ReadFile>(window()?.read_file(&read(params)?)),
        Invite::NAME => result_of::<Invite>(window()?.invite().await),
        StopServing::NAME => result_of::<StopServing>(window()?.stop_serving().await),
        ListDevices::NAME => result_of::<ListDevices>(Ok(window()?.list_devices().await)),
        RevokeDevice::NAME => result_of::<RevokeDevice>(window()?.revoke_device(read(params)?).await),
        ListCommands::NAME => result_of::<ListCommands>(window()?.list_commands()),
        FindFiles::NAME => result_of::<FindFiles>(window()?.find_files(read(params)?).await),
        ReadEarlier::NAME => result_of::<ReadEarlier>(window()?.read_earlier(&read(params)?)),
        ListGrants::NAME => result_of::<ListGrants>(window()?.list_grants(&read(params)?)),
        Revoke::NAME => result_of::<Revoke>(window()?.revoke(read(params)?)),
        StopCommand::NAME => result_of::<StopCommand>(Ok(window()?.stop_command(read(params)?).await)),
        StartMcp::NAME => result_of::<StartMcp>(window()?.hub.mcp.start(read(params)?).await),
        StopMcp::NAME => result_of::<StopMcp>(Ok(window()?.hub.mcp.stop().await)),
        Register::NAME => result_of::<Register>(window()?.hub.mcp.registration(&read(params)?).await),
        _ => Err(Error::method_not_found().data(method)),
    }
}

fn read<T: DeserializeOwned>(params: Value) -> Result<T, Error> {
    serde_json::from_value(params).map_err(|error| Error::invalid_params().data(error.to_string()))
}

fn result(result: anyhow::Result<impl Serialize>) -> Result<Value, Error> {
    Ok(serde_json::to_value(result.map_err(|error| failure(&format!("{error:#}")))?)?)
}

/// Makes the compiler check a handler's result against the method's schema.
fn result_of<M: Method<Result: Serialize>>(answer: anyhow::Result<M::Result>) -> Result<Value, Error> {
    result(answer)
}

fn failure(message: &str) -> Error {
    Error::new(ErrorCode::INTERNAL_ERROR, message)
}
