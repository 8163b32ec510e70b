// The sections that a browser adds to the settings page.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import { MCP_CLIENTS } from "../common/mcp-clients";
import type { McpClient, Registration } from "../common/protocol.generated";
import type { HelveClient } from "../host/helve-client";
import { CodeBlock } from "../panel/code-block";
import { useHost } from "../panel/host";
import type { Attention, Permission } from "./attention";

const PERMISSIONS: Record<Permission, string> = {
  default: "The page can tell you when a decision waits or a turn has ended, while it is open in the background.",
  granted: "You are told when a decision waits or a turn has ended, while this page is open in the background.",
  denied: "This browser blocks notifications from this page. Its site settings can allow them.",
  unavailable: "This browser offers none here. They need HTTPS, and on an iPhone the page on the home screen.",
};

interface Props {
  helve: HelveClient;
  attention: Attention;
  settingsFile: string;
}

export function BrowserSettings({ helve, attention, settingsFile }: Props): VNode {
  const host = useHost();
  const [permission, setPermission] = useState(attention.permission);
  return (
    <>
      <section aria-label="Notifications">
        <h2>Notifications</h2>
        <p class="quiet">{PERMISSIONS[permission]}</p>
        {permission === "default" && (
          <div class="actions">
            <button class="secondary" onClick={() => void Notification.requestPermission().then(setPermission)}>
              Notify me
            </button>
          </div>
        )}
      </section>
      <McpEndpoint helve={helve} />
      <section aria-label="Other settings">
        <h2>Other settings</h2>
        <p class="quiet">
          Limits, rules and the rest are in <code>{settingsFile}</code>. A change there counts from the next message.
        </p>
        <div class="actions">
          <button class="secondary" onClick={() => host.do("askForKey")}>
            Set an API key
          </button>
          <a href="licenses.txt" target="_blank">
            Licences
          </a>
        </div>
      </section>
    </>
  );
}

function McpEndpoint({ helve }: { helve: HelveClient }): VNode {
  const host = useHost();
  const [url, setUrl] = useState<string | null>(null);
  const [registration, setRegistration] = useState<Registration>();
  const refresh = (): void => void helve.ask("_helve/about", {}).then(({ mcpUrl }) => setUrl(mcpUrl), host.report);
  useEffect(refresh, [helve]);
  const toggle = (): void => {
    const asking = url
      ? helve.ask("_helve/mcp/stop", {})
      : helve.ask("_helve/mcp/start", { last: null, isAutomatic: false });
    setRegistration(undefined);
    asking.then(refresh, host.report);
  };
  const register = (client: McpClient): void =>
    void helve.ask("_helve/mcp/registration", { client }).then(setRegistration, host.report);
  return (
    <section aria-label="MCP endpoint">
      <h2>MCP endpoint</h2>
      <p class="quiet">
        {url ? `Other agents reach Helve's tools at ${url}.` : "Other agents on Helve's machine can use its tools."} You
        approve their changes here.
      </p>
      <div class="actions">
        <button class="secondary" onClick={toggle}>
          {url ? "Stop the endpoint" : "Start the endpoint"}
        </button>
        {url &&
          Object.entries(MCP_CLIENTS).map(([client, label]) => (
            <button key={client} class="secondary" onClick={() => register(client as McpClient)}>
              Set up {label}
            </button>
          ))}
      </div>
      {registration && <p>{registration.instructions}</p>}
      {registration && <CodeBlock code={registration.text} language="" />}
    </section>
  );
}
