import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

/** Keeps the panel told of the commands that run in the background. They end with Helve. */
export function showBackgroundCommands(helve: HelveClient, panel: PanelLink): void {
  helve.on("_helve/background", ({ commands }) => panel.setState({ background: commands }));
  const clear = (): void => panel.setState({ background: [] });
  helve.onDidDisconnect(clear);
  // Until the next one has started, the last Helve may still report commands that it is ending.
  if (!helve.outlivesConnection) helve.onDidRestart(() => void helve.agent().then(clear, clear));
}
