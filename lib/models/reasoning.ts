/**
 * Takes a model's reasoning out of its reply. A server with no reasoning parser leaves it in the
 * text, where its drafts of code would run and its drafts of an answer would count.
 * @module
 */

import type { Model } from "../core/model.ts";
import { wrapChats } from "./wrap.ts";

const OPENING = /^\s*(?:<(think|thinking|thought)>|\[THINK\])/;
/** Many chat templates end the prompt with the opening tag, so only this one is in the reply. */
const CLOSING = "</think>";

export function withoutInlineReasoning(model: Model): Model {
  /** The model has been seen to reason with no opening tag, as it then does in every reply. */
  let startsInReasoning = false;

  return wrapChats(model, (chat, { role }) => async (history, signal) => {
    const reply = await chat.reply(history, signal);
    if (reply.reasoning) return reply;
    const [opening = "", name] = reply.text.match(OPENING) ?? [];
    const closing = !opening ? CLOSING : name ? `</${name}>` : "[/THINK]";
    const rest = reply.text.slice(opening.length);
    const end = endOfReasoning(rest, closing);

    // A sub-call whose data holds the tag may be quoting it.
    const isInData = history.some(({ role, text }) => role === "user" && text.includes(closing));
    if (isInData && role === "plain" && !startsInReasoning) return reply;
    if (end < 0) {
      const isAllReasoning = opening || (startsInReasoning && reply.truncated);
      return isAllReasoning ? { ...reply, reasoning: rest, text: "" } : reply;
    }
    startsInReasoning ||= !opening && !isInData;
    const text = rest.slice(end + closing.length).trimStart();
    return { ...reply, reasoning: rest.slice(0, end), text };
  });
}

/** The first tag that starts a line, or else the first of all, unless that one is quoted or code. */
function endOfReasoning(text: string, tag: string): number {
  const startingLine = `\n${text}`.indexOf(`\n${tag}`);
  const first = text.indexOf(tag);
  if (startingLine >= 0 || first < 0) return startingLine;
  const before = text.slice(0, first);
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isInside = (text: string, mark: string): boolean => text.split(mark).length % 2 === 0;
  const isQuoted = isInside(before, "```") || isInside(line.replaceAll("```", ""), "`") ||
    isInside(line, '"');
  return isQuoted ? -1 : first;
}
