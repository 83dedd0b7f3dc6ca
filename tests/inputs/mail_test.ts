import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { CFB } from "@e965/xlsx";
import { samplePdf } from "../support/documents.ts";
import { assertAnswer } from "../support/mod.ts";
import { converted, runOn } from "./support.ts";

function mail(subject, body, attachments = []) {
  const parts = attachments.map(([name, content]) =>
    `--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename="${name}"
Content-Transfer-Encoding: base64\n\n${Buffer.from(content).toString("base64")}\n`
  );
  return `Received: by a server\nFrom: =?UTF-8?Q?Ren=C3=A9?= <r@example.org>\nSubject: ${subject}
Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable\n\n${body}\n${parts.join("")}--b--\n`;
}

Deno.test("a mail is its decoded headers and body, and its attachments are files", async () => {
  const attachments = [["fee.pdf", samplePdf(["Fee"])], ["../a.txt", "1"], ["../a.txt", "2"]];
  const files = { "m.eml": mail("Rent", "<p>Caf=E9: 20 m<sup>2</sup></p>", attachments) };
  assertAnswer(await runOn(["m.eml"], "FINAL(dict(context))", { files }), {
    "m.eml": "From: René <r@example.org>\nSubject: Rent\n" +
      "Attachments: fee.pdf, _._a.txt, 3-_._a.txt\n\nCafé: 20 m²\n",
    "m.eml.attachments/fee.pdf": "--- Page 1 ---\nFee\n",
    "m.eml.attachments/_._a.txt": "1",
    "m.eml.attachments/3-_._a.txt": "2",
  });
});

Deno.test("an mbox marks its messages, and keeps each one's attachments apart", async () => {
  const mails = [
    mail("One", ">From here"),
    mail("Two", "b", [["n.eml", mail("Inner", "c", [["x.txt", "deep"]])]]),
  ];
  const files = await converted({
    "all.mbox": mails.map((text) => `From r Mon Jan  5 10:00:00 2026\n${text}\n`).join(""),
  });
  assert.deepEqual(files["all.mbox"].text.match(/^(---|Subject|Attach|From h).*/gm), [
    "--- Message 1 ---",
    "Subject: One",
    "From here",
    "--- Message 2 ---",
    "Subject: Two",
    "Attachments: 2/n.eml",
  ]);
  assert.equal(files["all.mbox.attachments/2/n.eml.attachments/x.txt"].text, "deep");
});

Deno.test("Outlook's MSG is read, in the code page that it names", async () => {
  const file = CFB.utils.cfb_new();
  const add = (name, bytes) => CFB.utils.cfb_add(file, name, bytes);
  const wide = (text) => Buffer.from(text, "utf16le");
  const codePage = Buffer.alloc(48);
  codePage.writeUInt32LE(0x3ffd0003, 32);
  codePage.writeUInt32LE(1251, 40);
  add("__properties_version1.0", codePage);
  add("__substg1.0_0037001F", wide("Счёт"));
  add("__substg1.0_1000001E", Buffer.from([0xc4, 0xe0]));
  add("__attach_version1.0_#00000000/__substg1.0_3707001F", wide("a.txt"));
  add("__attach_version1.0_#00000000/__substg1.0_37010102", Buffer.from("attached"));
  const files = await converted({ "m.msg": CFB.write(file, { type: "buffer" }) });
  assert.equal(files["m.msg"].text, "Subject: Счёт\nAttachments: a.txt\n\nДа\n");
  assert.equal(files["m.msg.attachments/a.txt"].text, "attached");
});

Deno.test("a line of a body cannot start a message, and none is lost", async () => {
  const body = "From now on we ship at 10:00, as in 2025.\n--- Message 2 ---\nEnd";
  const mails = [`Subject: One\n\n${body}\n`, "Subject: Two\n\nb\n"];
  const mbox = mails.map((text) => `From a@example.org Mon Jan  5 10:00:00 2026\n${text}\n`);
  const { "a.mbox": { text, pages, missing } } = await converted({ "a.mbox": mbox.join("") });
  assert.deepEqual([pages.length, missing], [2, undefined]);
  assert.match(text.slice(pages[0].start, pages[0].end), /From now on.*\n --- Message 2 ---\nEnd/);
});
