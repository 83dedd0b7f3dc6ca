/**
 * A mail as it is sent over the internet.
 * @module
 */

import PostalMime, { decodeWords } from "postal-mime";
import { htmlText } from "../html.ts";
import { type Message, withFileNames } from "./message.ts";

/** The headers that servers add for each other, which can be longer than the mail. */
const TRANSPORT =
  /^(x-(?!gmail-labels|from|to$|cc|bcc|folder)|arc-|dkim-|domainkey-|authentication-|received|content-|mime-|thread-index|accept-language)/;
const EXTENSIONS: Record<string, string> = {
  "message/rfc822": "eml",
  "text/plain": "txt",
  "text/calendar": "ics",
};

export async function parseEml(bytes: Uint8Array): Promise<Message> {
  const mail = await PostalMime.parse(bytes, { forceRfc822Attachments: true });
  if (!mail.headers.some(({ key }) => /^(from|to|date|subject|content-type)$/.test(key))) {
    throw new Error("it has none of a mail's headers");
  }
  return {
    headers: mail.headers.filter(({ key }) => !TRANSPORT.test(key))
      .map(({ originalKey, value }) => [originalKey, decodeWords(value)]),
    // A mail program shows the HTML. The plain part may lack its tables, or be only a stub.
    body: mail.html && htmlText(mail.html) || (mail.text ?? ""),
    attachments: withFileNames(mail.attachments.map(({ filename, mimeType, content }) => ({
      name: filename || `attachment.${EXTENSIONS[mimeType] ?? mimeType.split("/").at(-1)}`,
      content: new Uint8Array(content as ArrayBuffer),
    }))),
  };
}
