/**
 * Puts a history to a CLI that takes one text at a time, and may remember the earlier ones.
 * @module
 */

import type { Image, Message } from "../../core/model.ts";
import { paragraphs } from "../../core/prompts.ts";
import type { Preset } from "../../config/cli_agent.ts";
import { imageBlockOf } from "../images.ts";
import { fill } from "./template.ts";

/** The one message that `history` adds to what the CLI holds. Undefined if the past has changed. */
export function nextMessage(
  held: readonly Message[],
  history: readonly Message[],
): Message | undefined {
  const follows = history.length === held.length + 1 &&
    held.every(({ role, text }, at) => history[at]!.role === role && history[at]!.text === text);
  return follows ? history.at(-1) : undefined;
}

export function underHeadings(messages: readonly Message[], preamble?: string): string {
  const blocks = messages.map(({ role, text }) => `### ${role.toUpperCase()}\n${text}`);
  return paragraphs(preamble, ...blocks);
}

/**
 * A heading separates a lone message from a preamble, and keeps a blank message from being empty.
 */
export function flatten(messages: readonly Message[], preamble?: string): string {
  const { text } = messages[0]!;
  return messages.length === 1 && !preamble && text.trim()
    ? text
    : underHeadings(messages, preamble);
}

export function inTemplate(preset: Preset, prompt: string, images: Image[] = []): unknown {
  const text = prompt.toWellFormed();
  const asBlocks = preset.image_blocks && images.length > 0;
  const content = asBlocks ? [...images.map(imageBlockOf), { type: "text", text }] : text;
  return fill(preset.prompt_template ?? "{{prompt}}", { prompt: content });
}
