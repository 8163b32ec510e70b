import type { McpClient } from "./protocol.generated";

export const MCP_CLIENTS: Record<McpClient, string> = {
  claude: "Claude Code",
  cursor: "Cursor",
  vscode: "VS Code",
  codex: "Codex",
};
