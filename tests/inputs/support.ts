import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { Catalog } from "../../lib/files/catalog.ts";
import { selectInput } from "../../lib/files/select/select.ts";
import { tempFolder } from "../sandbox/harness.ts";
import { assertExit, fastRlm, lastText, repl, writeFiles } from "../support/mod.ts";

/** Runs one block on the inputs. The result also has `look`, the first message to the model. */
export async function runOn(paths, code, { flags = [], ...options } = {}) {
  const args = ["q", ...paths.flatMap((path) => ["--input-file", path]), ...flags];
  const run = await fastRlm(args, { model: repl(code), ...options });
  return Object.assign(run, { look: run.requests[0] && lastText(run.requests[0]) });
}

/** What each file of a folder gives. A Path is shown with the reason that the model is given. */
export async function valuesOf(files, { exit, ...options }) {
  const code = `
from pathlib import Path
FINAL({n: f"{v}: {context.problems[n]}" if isinstance(v, Path) else v for n, v in context.items()})`;
  const inFolder = Object.entries(files).map(([name, content]) => [`in/${name}`, content]);
  const run = await runOn(["in"], code, { files: Object.fromEntries(inFolder), ...options });
  assertExit(run, exit);
  return run;
}

/** Selects `paths` in a folder of these files, with no run around it. */
export async function select(files, { paths = ["."], prepare, ...settings } = {}) {
  const [folder, temp] = [tempFolder(), tempFolder()];
  writeFiles(folder.path, files);
  await prepare?.(folder.path);
  const input = await selectInput({
    paths,
    cwd: folder.path,
    settings,
    folder: temp.path,
    notify() {},
    progress() {},
    signal: new AbortController().signal,
  });
  return Object.assign(input, {
    catalog: new Catalog(input, temp.path, () => {}),
    converted: input.conversions.converter.folder,
    names: input.files.map(({ name }) => name),
    [Symbol.dispose]() {
      input.conversions.converter.close();
      for (const each of [folder, temp]) each[Symbol.dispose]();
    },
  });
}

/** By name, each file's `text`, with what is `missing` from it, or else its `problem`. */
export async function converted(files, options) {
  await using input = await select(files, options);
  const results = input.files.map(async ({ name }, number) => {
    const opened = await input.catalog.open(number);
    const { problem, path, warning, pages } = opened;
    if (problem) return [name, { problem }];
    const missing = input.catalog.missingOf(opened) || undefined;
    return [name, { text: Deno.readTextFileSync(path), missing, warning, pages }];
  });
  return Object.fromEntries(await Promise.all(results));
}

/** The lines of a file that is read whole. */
export async function linesOf(name, content) {
  const { text, problem, missing } = (await converted({ [name]: content }))[name];
  assert.equal(problem ?? missing, undefined);
  return text.replace(/\n$/, "").split("\n");
}

export function zipOf(files, options) {
  const bytes = (content) => typeof content === "string" ? strToU8(content) : content;
  const members = Object.entries(files).map(([name, content]) => [name, bytes(content)]);
  return zipSync(Object.fromEntries(members), options);
}

/** Runs git, without the settings of whoever runs the tests. */
export function git(cwd, ...args) {
  const { success, stdout, stderr } = new Deno.Command("git", {
    args: ["-c", "user.name=Ada", "-c", "user.email=ada@example.org", ...args],
    cwd,
    clearEnv: true,
    env: { PATH: Deno.env.get("PATH"), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
  }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout).trim();
}
