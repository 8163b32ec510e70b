// What the editor's settings and its workspace mean to Helve.

import * as vscode from "vscode";

import type { Access } from "../common/protocol.generated";

interface Manifest {
  contributes: { configuration: { properties: Record<string, { scope: string }> } };
}

export function folders(): string[] {
  const uris = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
  return uris.filter((uri) => uri.scheme === "file").map((uri) => uri.fsPath);
}

export function access(): Access {
  if (folders().length === 0) return "noFolder";
  return vscode.workspace.isTrusted ? "trusted" : "untrusted";
}

/** Never a workspace's value, whatever the editor makes of the setting's scope. */
export function userSetting(name: string): unknown {
  return vscode.workspace.getConfiguration().inspect(name)?.globalValue;
}

export async function setUserSetting(name: string, value: unknown): Promise<void> {
  await vscode.workspace.getConfiguration().update(name, value, vscode.ConfigurationTarget.Global);
}

/** The `helve.*` settings that are set, in the shape of `config.jsonc`. A default must not hide that file's value. */
export function editorSettings(extension: vscode.Extension<unknown>): Record<string, unknown> {
  const settings: Record<string, unknown> = {};
  for (const [name, { scope }] of Object.entries(
    (extension.packageJSON as Manifest).contributes.configuration.properties,
  )) {
    const mayBeLocal = scope === "window" && vscode.workspace.isTrusted;
    const local = mayBeLocal ? vscode.workspace.getConfiguration().inspect(name)?.workspaceValue : undefined;
    const value = local ?? userSetting(name);
    const [, key = "", field] = name.split(".");
    if (value === undefined || value === null || value === "") continue;
    settings[key] = field ? { ...(settings[key] as object), [field]: value } : value;
  }
  return settings;
}

/** For each folder. A glob with a `when` clause depends on a file's siblings, and is not applied. */
export function excludedGlobs(): string[][] {
  return folders().map((folder) => {
    const rules = vscode.workspace.getConfiguration("files", vscode.Uri.file(folder)).get("exclude", {});
    return Object.entries(rules).flatMap(([glob, isOn]) => (isOn === true ? [glob] : []));
  });
}

export function proxyVariables(): NodeJS.ProcessEnv {
  const proxy = userSetting("http.proxy");
  const exceptions = userSetting("http.noProxy");
  const variables: NodeJS.ProcessEnv = {};
  // Programs differ in which case they read.
  const set = (name: string, value: string): void => {
    if (value) variables[name] = variables[name.toUpperCase()] = value;
  };
  if (typeof proxy === "string") for (const name of ["http_proxy", "https_proxy"]) set(name, proxy.trim());
  if (Array.isArray(exceptions)) set("no_proxy", exceptions.join(","));
  return variables;
}
