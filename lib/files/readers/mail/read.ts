/**
 * A file of mail: EML, Outlook's MSG, or an mbox of many. Its text and its attachments are asked
 * for at different times, so each reads the file anew.
 * @module
 */

import { Buffer } from "node:buffer";
import { messageOf } from "../../../core/errors.ts";
import { readLines } from "../../../os/lines.ts";
import type { Member } from "../archives/member.ts";
import {
  blocksOf,
  bytesOf,
  containerOf,
  type DocumentPiece,
  type FileBytes,
  headOf,
  markedEncoding,
  type Reading,
  type ReportProgress,
} from "../job.ts";
import { type Message, messageText } from "./message.ts";

/** Finding this is many times faster than parsing a mail that has no attachment. */
const MAY_HAVE_ATTACHMENTS =
  /^content-(disposition:\s*attachment|type:(?!\s*(text\/(plain|html)|multipart\/)))|name\*?\d*\*?=/im;

/** Some programs do not escape a line of a body that starts with "From ", so its shape must tell. */
const SEPARATOR =
  /^From (-|\S+@\S+|MAILER-DAEMON|.* (Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?=.*\d:\d\d).*\d{4}.*|\S+ +(?=.*\d:\d\d:\d\d).*\d{4}[^.]*)?\s*$/;
const MAX_SEPARATOR_BYTES = 200;
/** The escapes of ISO-2022-JP, which are left in the text if the mail does not name that. */
// deno-lint-ignore no-control-regex
const UNDECODED = /\x1b\$[@B]/;

const SEALED = /\.(pgp-encrypted|pkcs7-mime|p7m)$/i;

export async function* readMail(
  source: FileBytes,
  reading: Reading,
  extension: string,
): AsyncGenerator<DocumentPiece> {
  let number = 0;
  for await (const bytes of mailsIn(source, extension, reading.progress)) {
    if (extension !== "mbox") {
      return yield messageText(await parse(bytes, extension, reading), "");
    }
    yield { kind: "Message" };
    number++;
    try {
      yield messageText(await parse(bytes, extension, reading), `${number}/`);
    } catch (error) {
      reading.missing("some messages cannot be parsed, and are given as they are stored");
      yield `[${messageOf(error)}]\n${new TextDecoder().decode(bytes)}\n`;
    }
  }
}

/** A mail that cannot be parsed gives no attachments. Reading its text reports why. */
export async function* attachmentsOf(
  source: FileBytes,
  extension: string,
  progress: ReportProgress,
): AsyncGenerator<Member> {
  if (extension === "msg" && containerOf(source) !== "ole") return;
  let number = 0;
  for await (const bytes of mailsIn(source, extension, progress)) {
    const folder = extension === "mbox" ? `${++number}/` : "";
    if (extension !== "msg" && !MAY_HAVE_ATTACHMENTS.test(bytes.toString("latin1"))) continue;
    const message = await parse(bytes, extension, { missing() {} }).catch(() => null);
    for (const { name, content } of message?.attachments ?? []) {
      yield { name: folder + name, isFile: true, read: () => [content] };
    }
  }
}

async function parse(
  bytes: Buffer,
  extension: string,
  reading: Pick<Reading, "missing">,
): Promise<Message> {
  const message = extension === "msg"
    ? (await import("./msg.ts")).parseMsg(bytes, reading)
    : await (await import("./eml.ts")).parseEml(bytes);
  if (message.attachments.some(({ name }) => SEALED.test(name))) {
    reading.missing("it is encrypted, or sealed in a signature");
  }
  const isUnnamed = message.body.includes("\ufffd") && !/charset/i.test(bytes.toString("latin1"));
  if (isUnnamed || UNDECODED.test(message.body)) {
    reading.missing("some of its text is in an encoding that it does not name");
  }
  return message;
}

async function* mailsIn(
  source: FileBytes,
  extension: string,
  progress: ReportProgress,
): AsyncGenerator<Buffer> {
  if (extension !== "mbox") {
    const bytes = bytesOf(source);
    // A text editor may have saved the mail with a byte order mark.
    const encoding = markedEncoding(bytes);
    return yield encoding ? Buffer.from(new TextDecoder(encoding).decode(bytes)) : bytes;
  }
  if (source.size > 0 && !/^\s*From /.test(headOf(source, 99).toString("latin1"))) {
    throw new Error('it does not start with a "From " line');
  }
  let lines: Buffer[] | undefined;
  for await (const line of readLines(ReadableStream.from(blocksOf(source, progress)))) {
    const start = line[0] === 0x46 || line[0] === 0x3e
      ? line.toString("latin1", 0, MAX_SEPARATOR_BYTES)
      : "";
    if (lines ? SEPARATOR.test(start) : start.startsWith("From ")) {
      if (lines) yield Buffer.concat(lines);
      lines = [];
    } else lines?.push(/^>+From /.test(start) ? line.subarray(1) : line);
  }
  if (lines) yield Buffer.concat(lines);
}
