/**
 * A mail as Outlook saves it.
 * @module
 */

import library, { type FieldsData } from "@kenjiuno/msgreader";
import { decodeHtml, htmlText } from "../html.ts";
import type { Reading } from "../job.ts";
import { type Message, withFileNames } from "./message.ts";

const MsgReader = library.default;
type Reader = InstanceType<typeof MsgReader>;

export function parseMsg(bytes: Uint8Array, reading: Pick<Reading, "missing">): Message {
  const [reader, mail] = open(bytes);
  const recipients = (kind: string): string | undefined =>
    mail.recipients?.filter(({ recipType = "to" }) => recipType === kind)
      .map(({ name, smtpAddress, email }) => person(name, smtpAddress ?? email)).join(", ");
  const html = mail.bodyHtml ?? (mail.html && decodeHtml(mail.html, charsetOf(mail)));
  const body = html && htmlText(html) || mail.body;
  if (body === undefined && mail.compressedRtf) reading.missing("its body is stored only as RTF");
  return {
    headers: [
      ["From", person(mail.senderName, mail.senderSmtpAddress ?? mail.senderEmail)],
      ["To", recipients("to")],
      ["Cc", recipients("cc")],
      ["Bcc", recipients("bcc")],
      ["Date", mail.clientSubmitTime ?? mail.messageDeliveryTime],
      ["Subject", mail.subject],
      ["Message-ID", mail.messageId],
      ["Starts", mail.apptStartWhole],
      ["Ends", mail.apptEndWhole],
      ["Location", mail.apptLocation],
    ],
    body: body ?? "",
    attachments: withFileNames((mail.attachments ?? []).flatMap((attachment) => {
      if (attachment.dataId === undefined && !attachment.innerMsgContent) {
        reading.missing("an attachment is only a link, or an embedded object");
        return [];
      }
      const { fileName, content } = reader.getAttachment(attachment);
      return [{ name: fileName ?? attachment.fileNameShort ?? "attachment", content }];
    })),
  };
}

/** An older mail's text is in a code page that the mail itself names, so it is read twice. */
function open(bytes: Uint8Array, codePage?: number): [Reader, FieldsData] {
  const reader = new MsgReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  reader.parserConfig = { ansiEncoding: `cp${codePage ?? 1252}` };
  const mail = reader.getFileData();
  if (mail.error) throw new Error(mail.error);
  const named = mail.messageCodepage ?? mail.internetCodepage ?? 1252;
  const isOther = !codePage && named !== 1252 && named >= 874 && named <= 1258 && named !== 1200;
  return isOther ? open(bytes, named) : [reader, mail];
}

function charsetOf({ internetCodepage = 65001 }: FieldsData): string {
  return internetCodepage === 65001 ? "utf-8" : "windows-1252";
}

function person(name = "", address = ""): string {
  return address.includes("@") && address !== name ? `${name} <${address}>` : name || address;
}
