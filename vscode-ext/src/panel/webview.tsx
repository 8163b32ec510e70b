// The panel's entry inside VS Code. A browser's is `src/browser/main.tsx`.

import "@vscode/codicons/dist/codicon.css";
import "./styles/webview-theme.css";
import "./styles/index.css";

import { render } from "preact";

import type { HostMessage } from "../common/channel";
import { App } from "./app";
import { Host, HostContext } from "./host";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

const webview = acquireVsCodeApi();
const host = new Host({
  post: (message) => webview.postMessage(message),
  listen: (receive) => addEventListener("message", ({ data }: MessageEvent<HostMessage>) => receive(data)),
});

render(
  <HostContext value={host}>
    <App />
  </HostContext>,
  document.body.appendChild(document.createElement("div")),
);
