/**
 * Keeps keys out of what a program or a service said, before it is quoted in an error or kept in a transcript.
 * @module
 */

import { stripVTControlCharacters } from "node:util";

const SECRET_NAME = /key|token|secret|passw|credential|authorization|headers|cookie/i;
/** Anything shorter is more likely a switch than a secret. */
const MIN_LENGTH = 8;
/** For the keys that we never see, such as those in a login file. */
const SECRET_SHAPE =
  /(?<=\bBearer )[\w.~+/=-]{8,}|\b(?:sk-|AIza|ya29\.|eyJ)[\w.-]{12,}|(?<=:\/\/)[^\s/@]+(?=@)/g;
const MARK = "[secret]";

/** Guards a loopback port against the machine's other users. */
export function newToken(): string {
  return crypto.getRandomValues(new Uint8Array(32)).toHex();
}

/** The strings in `data` that sit under a name such as `apiKey`, longest first. */
export function secretsIn(data: unknown): string[] {
  return [...new Set(collect(data, false))].sort((a, b) => b.length - a.length);
}

function collect(data: unknown, secret: boolean): string[] {
  if (typeof data === "object" && data !== null) {
    return Object.entries(data).flatMap(([name, value]) =>
      collect(value, secret || SECRET_NAME.test(name))
    );
  }
  if (!secret || typeof data !== "string") return [];
  const headerValues = data.split("\n").map((line) => line.replace(/^[\w-]+: */, "").trim());
  const escaped = JSON.stringify(data).slice(1, -1);
  return [data, escaped, ...headerValues].filter((text) => text.length >= MIN_LENGTH);
}

export function scrub(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, MARK), text)
    .replace(SECRET_SHAPE, MARK);
}

const QUOTE_LENGTH = 1000;

/** The end of a program's output, fit for an error message. */
export function quote(output: string, secrets: string[]): string {
  const text = scrub(stripVTControlCharacters(output), secrets).trim();
  return text.length > QUOTE_LENGTH ? `…${text.slice(-QUOTE_LENGTH)}` : text;
}
