/**
 * A question on a code base, whose answer needs its imports to be followed.
 * @module
 */

import type { Generator } from "./generate.ts";
import { filler, namesOf } from "./words.ts";

const MODULES = 400;
const FUNCTIONS_PER_MODULE = 12;

export const codeBase: Generator = (random) => {
  const names = namesOf(random, MODULES * FUNCTIONS_PER_MODULE).map((name) => name.toLowerCase());
  const moduleOf = (index: number): string => `part_${Math.floor(index / FUNCTIONS_PER_MODULE)}`;
  const target = random.int(0, FUNCTIONS_PER_MODULE - 1);
  const callers: string[] = [];
  const files: Record<string, string> = { "app/__init__.py": "" };

  for (let first = 0; first < names.length; first += FUNCTIONS_PER_MODULE) {
    const imports: string[] = [];
    const functions = names.slice(first, first + FUNCTIONS_PER_MODULE).map((name, offset) => {
      // Some only mention the target, and some call it under another name.
      const note = random.int(1, 300) === 1
        ? `Unlike ${names[target]}(), this is cheap.`
        : filler(random);
      const head = `def ${name}(value):\n    """${note}"""\n    return `;
      if (first === 0) return `${head}value + ${random.int(1, 99)}\n`;
      const callee = random.int(1, 600) === 1 ? target : random.int(0, first - 1);
      const alias = random.int(0, 1) ? `step_${offset}` : names[callee];
      if (callee === target) callers.push(name);
      imports.push(
        `from app.${moduleOf(callee)} import ${names[callee]}${
          alias === names[callee] ? "" : ` as ${alias}`
        }\n`,
      );
      return `${head}${alias}(value) * ${random.int(2, 9)}\n`;
    });
    files[`app/${moduleOf(first)}.py`] = [imports.join(""), ...functions].join("\n\n");
  }
  return {
    query: `Which functions call ${names[target]} directly? Give their names, without modules.`,
    answer: callers,
    output_schema: { type: "array", items: { type: "string" } },
    files,
  };
};
