/**
 * The seeded tasks. Each answer is computed as its input is made.
 * @module
 */

import { join } from "node:path";
import { crc32 } from "node:zlib";
import { UsageError } from "../../lib/core/errors.ts";
import { type Random, seededRandom } from "../../lib/samples/random.ts";
import { codeBase } from "./code_base.ts";
import { absent, multiHop, needle } from "./look_ups.ts";
import { countByMeaning, pairs } from "./meanings.ts";
import { type Question, type Task, writeInput } from "./task.ts";

export type Generator = (random: Random) => Question & { files: Record<string, string> };

export const GENERATORS: Record<string, Generator> = {
  needle,
  "multi-hop": multiHop,
  count: countByMeaning,
  pairs,
  code: codeBase,
  absent,
};

/** Makes each input only when its turn comes. */
export function* generateTasks(
  seeds: number[],
  names: string[] = Object.keys(GENERATORS),
  folder: string,
): Iterable<Task> {
  const unknown = names.find((name) => !(name in GENERATORS));
  if (unknown) {
    throw new UsageError(`There is no task "${unknown}", only ${Object.keys(GENERATORS)}`);
  }
  for (const seed of seeds) {
    for (const name of names) {
      const { files, ...question } = GENERATORS[name]!(seededRandom(crc32(`${name} ${seed}`)));
      const root = join(folder, `${name}-${seed}`);
      const paths = Object.entries(files).map(([path, text]) => writeInput(join(root, path), text));
      yield { ...question, name: `${name} ${seed}`, path: paths.length === 1 ? paths[0]! : root };
    }
  }
}
