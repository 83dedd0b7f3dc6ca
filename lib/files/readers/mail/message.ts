/**
 * A mail, whatever it was stored as, and its text.
 * @module
 */

export interface Message {
  /** Decoded, in the order that they are shown. */
  headers: [name: string, value: string | undefined][];
  body: string;
  attachments: Attachment[];
}

export interface Attachment {
  name: string;
  content: Uint8Array;
}

const MAX_NAME_LENGTH = 60;

/** Gives each attachment a name of its own, which is safe for a file and does not hide it. */
export function withFileNames(attachments: Attachment[]): Attachment[] {
  const taken = new Set<string>();
  return attachments.map(({ name: given, content }) => {
    const safe = [...given.replace(/[/\\\p{Cc}]|^\./gu, "_")].slice(-MAX_NAME_LENGTH).join("");
    let name = safe.replace(/^\./, "_");
    for (let n = taken.size + 1; taken.has(name.toLowerCase()); n++) name = `${n}-${safe}`;
    taken.add(name.toLowerCase());
    return { name, content };
  });
}

/** `folder` comes before the name of each attachment. */
export function messageText({ headers, body, attachments }: Message, folder: string): string {
  const names = attachments.map(({ name }) => folder + name).join(", ");
  const lines = [...headers, ["Attachments", names]].filter(([, value]) => value?.trim())
    .map(([name, value]) => `${name}: ${value!.replace(/\s+/g, " ").trim()}\n`);
  return `${lines.join("")}\n${body.replace(/\r\n?/g, "\n").trim()}\n`;
}
