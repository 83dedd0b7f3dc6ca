/**
 * The XML parts of a DOCX or XLSX file, read one row or paragraph at a time. The libraries that
 * build a whole document drop clause numbers and error cells, and can be made to exhaust memory.
 * @module
 */

import { dirname, join } from "node:path/posix";
import { Parser } from "htmlparser2";
import { LimitError } from "../limits.ts";
import type { Progress } from "./worker.ts";
import { type Member, openZip } from "./zip.ts";

/** Tags and attributes have no namespace prefix. */
export interface Element {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  /** Its own text, without its children's. */
  text: string;
}

export interface OfficeFile extends Disposable {
  /** The outermost elements of a part that have one of the tags. A missing part has none. */
  elements(part: string | undefined, tags: string[], progress?: Progress): AsyncGenerator<Element>;
  /** The parts that one refers to, by id and by the last word of their type. */
  related(part: string): Promise<Map<string | undefined, string>>;
}

/** How many elements are held at once: those of one paragraph, sheet row or Word table. */
const MAX_HELD = 3e6;
const MAX_DEPTH = 200;

/** Also gives the name of the file's main part. */
export async function openOffice(path: string): Promise<OfficeFile & { main: string }> {
  const zip = await openZip(path).catch((cause) => {
    if (cause instanceof LimitError) throw cause;
    throw new Error("it is damaged, has a password or is in an older format", { cause });
  });
  const parts = new Map(zip.members.map((member) => [member.name, member]));
  const file: OfficeFile = {
    async *elements(part, tags, progress) {
      const member = parts.get(part ?? "");
      if (member) yield* elementsOf(member, tags, progress);
    },
    async related(part) {
      const targets = new Map<string | undefined, string>();
      const list = join(dirname(part), "_rels", `${part.split("/").at(-1)}.rels`);
      for await (const { attributes } of file.elements(list, ["Relationship"])) {
        const { Id, Type, Target = "" } = attributes;
        const target = Target.startsWith("/") ? Target.slice(1) : join(dirname(part), Target);
        targets.set(Id, target).set(Type?.split("/").at(-1), target);
      }
      return targets;
    },
    [Symbol.dispose]: () => zip[Symbol.dispose](),
  };
  try {
    const main = (await file.related("")).get("officeDocument") ?? "";
    if (!parts.has(main)) throw new Error("it holds no document");
    return { ...file, main };
  } catch (error) {
    zip[Symbol.dispose]();
    throw error;
  }
}

async function* elementsOf(
  member: Member,
  tags: string[],
  progress?: Progress,
): AsyncGenerator<Element> {
  const open: Element[] = [];
  const complete: Element[] = [];
  let held = 0;
  const parser = new Parser({
    onopentag(name, prefixed) {
      const tag = withoutPrefix(name);
      if (open.length === 0 && !tags.includes(tag)) return;
      const element: Element = { tag, attributes: {}, children: [], text: "" };
      for (const key in prefixed) element.attributes[withoutPrefix(key)] = prefixed[key];
      held = open.length === 0 ? 1 : held + 1;
      if (held > MAX_HELD) throw new Error("a table or paragraph is too large");
      open.at(-1)?.children.push(element);
      if (open.push(element) > MAX_DEPTH) throw new Error("it is nested too deeply");
    },
    ontext(text) {
      if (open.length > 0) open.at(-1)!.text += text;
    },
    onclosetag() {
      const element = open.pop();
      if (element && open.length === 0) complete.push(element);
    },
  }, { xmlMode: true });

  const decoder = new TextDecoder("utf-8", { fatal: true });
  let done = 0;
  for await (const block of member.read()) {
    parser.write(decoder.decode(block, { stream: true }));
    done += block.length;
    yield* complete.splice(0);
    progress?.(done, member.size);
  }
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** The first element along a path of tags. */
export function child(element: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((parent, tag) => parent?.children.find((each) => each.tag === tag), element);
}

/** A table's row as one line, with a tab between cells. */
export function rowLine(cells: string[]): string {
  const escaped = cells.map((cell) => cell.replace(/\r\n?|\n/g, "\\n").replaceAll("\t", "\\t"));
  return escaped.join("\t") + "\n";
}
