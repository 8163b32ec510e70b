// The panel's entry in a browser: pairing if need be, and then the chat.

import "@vscode/codicons/dist/codicon.css";
import "./styles/theme.css";
import "../panel/styles/index.css";
import "./styles/page.css";
import "./styles/editor.css";
import "./styles/touch.css";

import { render } from "preact";

import { App } from "../panel/app";
import { HostContext } from "../panel/host";
import { Mark } from "../panel/welcome";
import { buildHost } from "./host";
import { credential, forgetCredential, pairFromLink } from "./credential";
import { Pairing } from "./pairing";
import { HelveSocket } from "./socket";
import { followKeyboard } from "./viewport";

const root = document.getElementById("root") ?? document.body;

async function start(): Promise<void> {
  const problem = await pairFromLink();
  const own = credential();
  if (!own) return render(<Pairing problem={problem} onPaired={() => void start()} />, root);

  render(
    <main class="entrance">
      <Mark />
      Connecting to Helve…
    </main>,
    root,
  );
  const helve = new HelveSocket(own, () => {
    forgetCredential();
    // Nothing of the chat stays on the screen of a revoked device.
    location.reload();
  });
  const host = await buildHost(helve);
  render(
    <HostContext value={host}>
      <App />
    </HostContext>,
    root,
  );
}

followKeyboard();
// A link that is opened in a tab of this page changes only the fragment.
addEventListener("hashchange", () => location.hash && location.reload());
void start();
