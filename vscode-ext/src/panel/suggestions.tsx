// The `@` menu of subagents and paths, and the `/` menu of commands and skills.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Draft } from "./draft";
import { type Host, useHost } from "./host";
import { Icon, PathLabel } from "./parts";

export const MENU_ID = "suggestions";

/** What is being completed: `query` follows the `sign` at `start`. */
interface Trigger {
  sign: "@" | "/";
  start: number;
  query: string;
}

interface Suggestion {
  value: string;
  icon: string;
  /** A path has none. */
  description?: string;
}

/** A path's query may hold spaces, so it runs on for as long as anything matches it. */
function triggerAt(text: string, caret: number, picked: string[]): Trigger | undefined {
  const before = text.slice(0, caret);
  if (/^\/[\w-]*$/.test(before)) return { sign: "/", start: 0, query: before.slice(1) };
  const query = /(?:^|[\s(["'])@((?:[^\s@][^\n@]{0,200})?)$/.exec(before.slice(-300))?.[1];
  if (query === undefined || picked.some((path) => query.startsWith(`${path} `))) return undefined;
  return { sign: "@", start: caret - query.length - 1, query };
}

async function suggest(host: Host, { sign, query }: Trigger): Promise<Suggestion[]> {
  if (sign === "@") {
    const [agents, paths] = await Promise.all([host.call("listAgents").catch(() => []), host.call("findFiles", query)]);
    const subagents = agents.filter(({ name, mode }) => mode !== "primary" && name.startsWith(query.toLowerCase()));
    return [
      ...subagents.map(({ name, description }) => ({ value: name, description, icon: "hubot" })),
      ...paths.map((value) => ({ value, icon: value.endsWith("/") ? "folder" : "file" })),
    ];
  }
  const position = (name: string): number => name.toLowerCase().indexOf(query.toLowerCase());
  const matching = (await host.call("listCommands")).filter(({ name }) => position(name) >= 0);
  return matching
    .sort((one, other) => position(one.name) - position(other.name))
    .map(({ name, description, isSkill }) => ({ value: name, description, icon: isSkill ? "book" : "terminal" }));
}

/** The list for an earlier query is narrowed while the next is on its way, so the menu neither flickers nor misleads. */
function useSuggestions(trigger?: Trigger): Suggestion[] {
  const host = useHost();
  const [found, setFound] = useState<Trigger & { suggestions: Suggestion[] }>();
  useEffect(() => {
    if (!trigger) return setFound(undefined);
    let isWanted = true;
    // Broken settings have their own banner.
    void suggest(host, trigger)
      .catch(() => [])
      .then((suggestions) => isWanted && setFound({ ...trigger, suggestions }));
    return () => (isWanted = false);
  }, [host, trigger?.sign, trigger?.query]);
  if (!trigger || found?.sign !== trigger.sign) return [];
  return found.query === trigger.query ? found.suggestions : narrowed(found.suggestions, trigger.query.toLowerCase());
}

/** As Helve searches: if nothing contains the query, the paths that have its letters in order. */
function narrowed(suggestions: Suggestion[], query: string): Suggestion[] {
  const containing = suggestions.filter(({ value }) => value.toLowerCase().includes(query));
  if (containing.length > 0) return containing;
  return suggestions.filter(
    ({ value, description }) => description === undefined && hasInOrder(value.toLowerCase(), query),
  );
}

function hasInOrder(text: string, letters: string): boolean {
  let from = 0;
  for (const letter of letters) {
    from = text.indexOf(letter, from) + 1;
    if (from === 0) return false;
  }
  return true;
}

interface Completion {
  menu: VNode | null;
  activeId?: string;
  /** Typing opens the menu. With no caret, it closes. */
  typedTo: (caret?: number) => void;
  /** Returns whether the key was the menu's. */
  takeKey: (key: string) => boolean;
}

export function useCompletion(draft: Draft, onPick: (draft: Draft, caret: number) => void): Completion {
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  // The start of the word for which Escape has closed the menu.
  const dismissed = useRef<number | undefined>(undefined);
  const typed = caret === undefined ? undefined : triggerAt(draft.text, caret, draft.picked);
  if (typed ? typed.start !== dismissed.current : caret !== undefined || !draft.text) dismissed.current = undefined;
  const trigger = typed?.start === dismissed.current ? undefined : typed;
  const suggestions = useSuggestions(trigger);
  const active = Math.min(chosen, suggestions.length - 1);

  const typedTo = (caret?: number): void => {
    setCaret(caret);
    setChosen(0);
  };
  const pick = ({ value, description }: Suggestion): void => {
    if (!trigger) return;
    const head = `${draft.text.slice(0, trigger.start)}${trigger.sign}${value} `;
    const picked = description === undefined ? [...draft.picked, value] : draft.picked;
    onPick({ ...draft, text: head + draft.text.slice(caret).replace(/^ /, ""), picked }, head.length);
    typedTo();
  };
  const takeKey = (key: string): boolean => {
    const suggestion = suggestions[active];
    if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) typedTo();
    // A name that is typed in full needs no picking, unless it has a space or is both a file's and a subagent's.
    const isShared = suggestions.filter(({ value }) => value === suggestion?.value).length > 1;
    const isTypedOut = suggestion?.value === trigger?.query && !trigger?.query.includes(" ") && !isShared;
    if (!suggestion || (key === "Enter" && isTypedOut)) return false;
    if (key === "Enter" || key === "Tab") pick(suggestion);
    else if (key === "ArrowDown") setChosen((active + 1) % suggestions.length);
    else if (key === "ArrowUp") setChosen((active || suggestions.length) - 1);
    else if (key === "Escape") {
      dismissed.current = trigger?.start;
      typedTo();
    } else return false;
    return true;
  };
  if (suggestions.length === 0) return { menu: null, typedTo, takeKey };
  return {
    menu: <Menu sign={trigger?.sign} suggestions={suggestions} active={active} onPick={pick} />,
    activeId: `${MENU_ID}-${active}`,
    typedTo,
    takeKey,
  };
}

function Menu({
  sign,
  suggestions,
  active,
  onPick,
}: {
  sign?: string;
  suggestions: Suggestion[];
  active: number;
  onPick: (suggestion: Suggestion) => void;
}): VNode {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);
  return (
    <ul
      id={MENU_ID}
      class="menu"
      ref={list}
      role="listbox"
      aria-label="Suggestions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, index) => (
        <li
          key={`${suggestion.icon} ${suggestion.value}`}
          id={`${MENU_ID}-${index}`}
          role="option"
          aria-selected={index === active}
          title={suggestion.description ?? suggestion.value}
          onClick={() => onPick(suggestion)}
        >
          <Icon name={suggestion.icon} />
          {suggestion.description === undefined ? (
            <PathLabel path={suggestion.value} />
          ) : (
            <span class="path">
              {sign}
              {suggestion.value} <span class="quiet">{suggestion.description}</span>
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}
