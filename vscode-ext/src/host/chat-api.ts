import type { ChatApi } from "../common/channel";
import type { Approvals } from "./approvals";
import type { Chat } from "./chat";
import type { HelveClient } from "./helve-client";
import type { ModelList } from "./model-list";

export function chatApi(helve: HelveClient, chat: Chat, approvals: Approvals, models: ModelList): ChatApi {
  return {
    command: (command) => chat.command(command),
    decide: (id, answer) => approvals.decide(id, answer),
    resultOf: (call) => chat.resultOf(call),
    keepTyped: (key, value) => chat.keepTyped(key, value),
    listChats: () => chat.list(),
    openChat: (id) => chat.open(id),
    deleteChat: (id) => chat.delete(id),
    findFiles: async (text) => (await helve.ask("_helve/files", { text })).paths,
    listCommands: async () => (await helve.ask("_helve/commands", {})).commands,
    listAgents: async () => (await helve.ask("_helve/commands", {})).agents,
    chooseAgent: (name) => chat.setOption("agent", name),
    chooseMode: (mode) => chat.chooseMode(mode),
    listGrants: async () => (await helve.ask("_helve/grants", { sessionId: await chat.opened() })).grants,
    revoke: async (id) => (await helve.ask("_helve/revoke", { sessionId: await chat.opened(), id })).grants,
    stopCommand: async (id) => {
      await helve.ask("_helve/stopCommand", { id });
    },
    refreshModels: () => models.refresh(),
    tryProvider: (provider, key) => models.try(provider, key),
    invite: () => helve.ask("_helve/serve/invite", {}),
    stopServing: () => helve.ask("_helve/serve/stop", {}),
    listDevices: () => helve.ask("_helve/serve/devices", {}),
    revokeDevice: (id) => helve.ask("_helve/serve/revoke", { id }),
  };
}
