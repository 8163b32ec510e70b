// Markdown as elements, and never as HTML: markup in a model's text stays text.

import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens, type TokensList } from "marked";
import { type ComponentChildren, type VNode, createElement } from "preact";
import { memo } from "preact/compat";

import { CodeBlock } from "./code-block";
import { useHost } from "./host";

const MAX_DEPTH = 20;

export function Markdown({ text }: { text: string }): VNode {
  let tokens: TokensList;
  try {
    tokens = Lexer.lex(text, { gfm: true, breaks: true });
  } catch {
    // Thousands of nested quotes overflow the lexer's stack.
    return <p class="sentence">{text}</p>;
  }
  const links = JSON.stringify(tokens.links);
  return (
    <div class="markdown">
      {tokens.map((token, index) => (
        <Block key={index} token={token} source={token.raw + links} />
      ))}
    </div>
  );
}

interface BlockProps {
  token: Token;
  /** All that its look depends on. */
  source: string;
}

/** While a reply streams, only its last block changes, unless that defines a link for an earlier one. */
const Block = memo(
  ({ token }: BlockProps): VNode => <>{render(token as MarkedToken, 0)}</>,
  (earlier, now) => earlier.source === now.source,
);

function render(token: MarkedToken, depth: number): ComponentChildren {
  if (depth > MAX_DEPTH) return token.raw;
  const all = (tokens: Token[]): ComponentChildren => tokens.map((inner) => render(inner as MarkedToken, depth + 1));
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 4)}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, all(token.tokens));
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/[\s:]/)[0] ?? ""} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return table(token, all);
    case "link":
      return <Link target={token.href}>{all(token.tokens)}</Link>;
    case "image":
      return <Link target={token.href}>Image: {token.text || token.href}</Link>;
    case "text":
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.raw);
    case "escape":
      return token.text;
    case "html":
      // It is the only way to break a line in a table.
      if (/^<br\s*\/?>\s*$/i.test(token.raw)) return <br />;
      return token.block ? <p class="sentence">{token.raw.trimEnd()}</p> : token.raw;
    case "br":
    case "hr":
      return createElement(token.type, null);
    case "space":
    case "def":
      return null;
  }
}

function table({ header, rows }: Tokens.Table, all: (tokens: Token[]) => ComponentChildren): VNode {
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map(({ tokens, align }) => (
              <th class={align ?? undefined}>{all(tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map(({ tokens, align }) => (
                <td class={align ?? undefined}>{all(tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A link leads to the web or to a file in the workspace. With any other scheme, such as `command:`, it is only text. */
function Link({ target, children }: { target: string; children: ComponentChildren }): VNode {
  const host = useHost();
  if (/^https?:\/\//i.test(target))
    return (
      <a href={target} title={target} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  if (/^[a-z][a-z+-]*:(?!\d)/i.test(target)) return <>{children}</>;
  return (
    <button class="link" title={target} onClick={() => host.do("openFile", decoded(target))}>
      {children}
    </button>
  );
}

function decoded(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    // A name may have a percent sign of its own.
    return target;
  }
}
