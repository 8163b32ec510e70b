// This browser's credential. It is in local storage, which unlike a cookie is not shared with the host's other ports.

import { messageOf } from "../common/errors";

const KEY = "helve:credential";
const BROWSERS = {
  Edg: "Edge",
  Firefox: "Firefox",
  FxiOS: "Firefox",
  CriOS: "Chrome",
  Chrome: "Chrome",
  Safari: "Safari",
};
const SYSTEMS = {
  Android: "Android",
  iPhone: "iPhone",
  iPad: "iPad",
  Windows: "Windows",
  Mac: "Mac",
  CrOS: "ChromeOS",
  Linux: "Linux",
};

export function credential(): string | null {
  return localStorage.getItem(KEY);
}

/** With all else that was kept, such as unsent messages. */
export function forgetCredential(): void {
  for (const storage of [localStorage, sessionStorage])
    for (const key of Object.keys(storage)) if (key.startsWith("helve:")) storage.removeItem(key);
}

export function usualName(): string {
  const find = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  return [find(BROWSERS) ?? "A browser", find(SYSTEMS)].filter(Boolean).join(" on ");
}

/** `code` may also be a whole link. */
export async function pair(code: string, name: string): Promise<void> {
  const body = JSON.stringify({ code: code.replace(/^.*#pair=/, "").trim(), name });
  const response = await fetch("pair", { method: "POST", body }).catch(() => {
    throw new Error("Helve cannot be reached. Check that it is still serving.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text.trim());
  localStorage.setItem(KEY, text);
}

/** A handshake that fails does not say why, so this asks. */
export async function isRefused(credential: string): Promise<boolean> {
  const asking = fetch("acp", { headers: { authorization: `Bearer ${credential}` }, cache: "no-store" });
  return asking.then(
    ({ status }) => status === 401,
    () => false,
  );
}

/** Returns what went wrong, if the address had a code. A browser that is paired leaves the code for another. */
export async function pairFromLink(): Promise<string | undefined> {
  const { hash } = location;
  if (!hash.startsWith("#pair=")) return undefined;
  history.replaceState(null, "", location.pathname);
  const own = credential();
  if (own && !(await isRefused(own))) return undefined;
  forgetCredential();
  return pair(hash, usualName()).then(() => undefined, messageOf);
}
