/**
 * Finds the code in a model's reply. Fences are read with Python's strings in mind, so backticks
 * inside a string do not end a block.
 * @module
 */

export interface ParsedReply {
  /** The reply as the history keeps it: less any made-up output after the last block. */
  text: string;
  blocks: string[];
  /** The labels of the fences that do not run. */
  otherFences: string[];
  /** The reply ends inside a block. */
  unclosed: boolean;
}

const PYTHON_LABEL = /^(repl|python3?|py)$/i;
const OPENING_FENCE = /(?:^([ \t]*)|(?<!`))(`{3,})[ \t]*([\w+#-]*)[ \t]*\r?\n/gm;
const PYTHON_TOKEN =
  /#.*|"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\[^]|[^\\"\n])*"|'(?:\\[^]|[^\\'\n])*'|`{3,}/g;
const POSES_AS_OUTPUT = /```|^\W*(output|result|stdout|repl|user)\b/im;

export function parseReply(reply: string): ParsedReply {
  const blocks: string[] = [];
  const otherFences: string[] = [];
  let codeEnd = reply.length;
  let position = 0;
  for (let opening; (opening = matchFrom(OPENING_FENCE, reply, position));) {
    const [, indent = "", fence = "", label = ""] = opening;
    const start = endOf(opening);
    const isPython = PYTHON_LABEL.test(label);
    const closing = isPython
      ? fenceOutsideStrings(reply, start)
      : matchFrom(new RegExp(`^[ \\t]*${fence}\`*[ \\t]*\\r?$`, "gm"), reply, start);
    if (!closing && isPython) return { text: reply, blocks, otherFences, unclosed: true };
    position = closing ? endOf(closing) : start;
    if (closing && isPython) {
      blocks.push(outdent(reply.slice(start, closing.index), indent).trimEnd());
      codeEnd = position;
    } else {
      otherFences.push(label);
    }
  }
  const text = POSES_AS_OUTPUT.test(reply.slice(codeEnd)) ? reply.slice(0, codeEnd) : reply;
  return { text, blocks, otherFences, unclosed: false };
}

function fenceOutsideStrings(reply: string, start: number): RegExpExecArray | null {
  let token = matchFrom(PYTHON_TOKEN, reply, start);
  while (token && !token[0].startsWith("`")) token = matchFrom(PYTHON_TOKEN, reply, endOf(token));
  return token;
}

function outdent(code: string, indent: string): string {
  const isIndented = indent !== "" && code.trimEnd().replace(/^\s*\n/, "").startsWith(indent);
  return isIndented ? code.replace(new RegExp(`^${indent}`, "gm"), "") : code;
}

function matchFrom(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}
