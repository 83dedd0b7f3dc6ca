/**
 * Markdown as a document. The library only parses: every tag is written here, so HTML in the text
 * stays text, and a link or a picture shows its address and leads nowhere.
 * @module
 */

import { decodeHTMLStrict } from "entities/decode";
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { hasExtraCells, hasTooManyCells } from "../markdown.ts";
import { html, LONG_TEXT, type Markup, raw, scrolling, textBlock } from "./markup.ts";

/** Writes plain text, and may make links of its markers. */
export type WriteText = (text: string) => unknown;

/** On some texts the parser's time grows with the square of their length. */
const LONGEST_MARKDOWN = 100_000;
/** The page has the first two levels. */
const FIRST_HEADING = 3;

const off = (): undefined => undefined;
// `[1]: text` is a source's line, `~5 to ~9` is no deletion, and `<T>` is no tag.
const parser = new Marked({
  tokenizer: {
    def: off,
    del: (text) => text.startsWith("~~") ? false : undefined,
    html: off,
    tag: off,
    url: off,
    autolink: off,
    lheading: off,
  },
});

export function markdownOf(text: string, write: WriteText): unknown {
  const asItIs = (): Markup => html`<p dir="auto">${write(text)}</p>`;
  if (text.length > LONGEST_MARKDOWN || hasTooManyCells(text)) return asItIs();
  try {
    return new Writer(write).all(parser.lexer(text));
  } catch {
    // Quotes or lists nested deeper than the stack.
    return asItIs();
  }
}

class Writer {
  constructor(private readonly write: WriteText) {}

  all(tokens: Token[] = []): unknown[] {
    return (tokens as MarkedToken[]).map((token, index) =>
      isLiteral(token, tokens[index - 1]) ? this.write(token.raw) : this.#one(token)
    );
  }

  // deno-fmt-ignore
  #one(token: MarkedToken): unknown {
    switch (token.type) {
      case "space": return "";
      case "hr": return html`<hr>`;
      case "br": return "\n";
      case "code": return textBlock({ text: token.text, style: "plain" });
      case "codespan": return html`<code>${token.text}</code>`;
      case "escape": return token.text;
      case "paragraph": return html`<p dir="auto">${this.all(token.tokens)}</p>`;
      case "blockquote": return html`<blockquote>${this.all(token.tokens)}</blockquote>`;
      case "strong": return html`<strong>${this.all(token.tokens)}</strong>`;
      case "em": return html`<em>${this.all(token.tokens)}</em>`;
      case "del": return html`<del>${this.all(token.tokens)}</del>`;
      case "link":
      case "image": return html`${this.all(token.tokens)} (${token.href})`;
      case "text": return token.tokens ? html`<span>${this.all(token.tokens)}</span>` : this.write(decodeHTMLStrict(token.raw));
      case "list": return this.#list(token);
      case "table": return this.#table(token);
      case "heading": {
        const tag = raw(`h${Math.min(6, FIRST_HEADING + token.depth - 1)}`);
        return html`<${tag} dir="auto">${this.all(token.tokens)}</${tag}>`;
      }
      default: return this.write(token.raw);
    }
  }

  /** Each item keeps the number that it was written with, unless all have the same. */
  #list({ ordered, items }: Tokens.List): Markup {
    const numbers = items.map(({ raw }) => parseInt(raw));
    const step = new Set(numbers).size === 1 ? 1 : 0;
    const lines = items.map((item, n) =>
      // deno-fmt-ignore
      html`<li${ordered && html` value="${numbers[n]! + n * step}"`}>${this.all(item.tokens)}</li>`
    );
    return ordered ? html`<ol dir="auto">${lines}</ol>` : html`<ul dir="auto">${lines}</ul>`;
  }

  // deno-fmt-ignore
  #table(table: Tokens.Table): Markup {
    if (hasExtraCells(table)) return html`<p>${this.write(table.raw)}</p>`;
    const row = (cells: Tokens.TableCell[], tag: Markup): Markup => html`<tr>${cells.map((cell) =>
      html`<${tag} dir="auto" class="${cell.align} ${cell.text.length > LONG_TEXT && "long"}">${this.all(cell.tokens)}</${tag}>`
    )}</tr>`;
    return scrolling(html`<table class="records"><thead>${row(table.header, raw("th"))}</thead><tbody>${
      table.rows.map((cells) => row(cells, raw("td")))
    }</tbody></table>`);
  }
}

/** Marks that are more likely data than style: `2*3*4`, `*.py`, `__init__`, `[1](2024)`, `C:\_x`. */
function isLiteral(token: MarkedToken, before?: Token): boolean {
  const followsWord = /[\p{L}\d:]$/u.test(before?.raw.slice(-2) ?? "");
  if (token.type === "link") return /^\d+$/.test(token.text) || followsWord;
  if (token.type === "escape") {
    return !"*_`|[]#$".includes(token.text) || /:$/.test(before?.raw ?? "");
  }
  if (token.type === "em") {
    return followsWord || !/^(\*[\p{L}\d*"“(]|_[\p{L}\d"“(][^_]*_$)/u.test(token.raw);
  }
  return token.type === "strong" &&
    (token.raw.startsWith("_") || followsWord && /^\*\*\d/.test(token.raw));
}
