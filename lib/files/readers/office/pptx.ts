/**
 * A presentation as text: each slide after its mark, with its speaker's notes and its comments.
 * @module
 */

import type { DocumentPiece, FileBytes, Reading } from "../job.ts";
import { remark } from "../notation.ts";
import { allText, child, descendants } from "../xml.ts";
import { drawingText, referredBy } from "./drawing.ts";
import { openPackage, type Package } from "./package.ts";

export async function* readPptx(
  source: FileBytes,
  reading: Reading,
): AsyncGenerator<DocumentPiece> {
  using file = await openPackage(source);
  const main = await file.mainPart();
  const { byId } = await file.relationsOf(main);
  const [list] = await file.all(main, ["sldIdLst"]);
  const slides = list?.children.map(({ attributes }) => byId.get(attributes.id) ?? "") ?? [];
  if (slides.length === 0) throw new Error("it holds no slide");

  for (const [index, part] of slides.entries()) {
    const [slide] = await file.all(part, ["sld"]);
    if (!slide) reading.missing(`it lacks slide ${index + 1}`);
    const referred = await referredBy(file, part, reading);
    const isHidden = /^(0|false)$/.test(slide?.attributes.show ?? "");
    yield { kind: "Slide", note: isHidden ? "hidden" : undefined };
    const shapes = child(slide, "cSld", "spTree");
    if (shapes) yield drawingText(shapes, referred);
    for (const notes of referred.relations.ofType("notesSlide")) {
      const text = await notesText(file, notes, reading);
      if (text.trim()) yield `${remark("speaker's notes", text)}\n`;
    }
    for (const comments of referred.relations.ofType("comments")) {
      for (const comment of await file.all(comments, ["cm"])) {
        const texts = descendants(comment, "text", "p").map(allText);
        yield `${remark("comment", texts.join(" "))}\n`;
      }
    }
    reading.progress(index, slides.length);
  }
}

async function notesText(file: Package, part: string, reading: Reading): Promise<string> {
  const referred = await referredBy(file, part, reading);
  return (await file.all(part, ["sp"])).map((shape) => drawingText(shape, referred)).join("");
}
