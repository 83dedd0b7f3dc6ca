import { assertExit, fastRlm, lastText, repl } from "../support/mod.ts";

/** Runs one block on the inputs. The result also has `look`, the first message to the model. */
export async function runOn(paths, code, { flags = [], ...options } = {}) {
  const args = ["q", ...paths.flatMap((path) => ["--input-file", path]), ...flags];
  const run = await fastRlm(args, { model: repl(code), ...options });
  return Object.assign(run, { look: run.requests[0] && lastText(run.requests[0]) });
}

/** What each file of a folder gives. A Path is shown with the reason that the model is given. */
export async function valuesOf(files, options = {}) {
  const code = `
from pathlib import Path
FINAL({n: f"{v}: {context.problems[n]}" if isinstance(v, Path) else v for n, v in context.items()})`;
  const inFolder = Object.entries(files).map(([name, content]) => [`in/${name}`, content]);
  const run = await runOn(["in"], code, { files: Object.fromEntries(inFolder), ...options });
  assertExit(run, run.stderr.includes("could not be read whole") ? 3 : 0);
  return run;
}
