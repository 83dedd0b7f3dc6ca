import { fastRlm, writeFiles } from "../support/mod.ts";

/** Runs in one folder, by one user. */
export function newFolder(files = { "a.log": "one\ntwo\n", "b.log": "three\n" }) {
  const [cwd, state] = [0, 1].map(() => Deno.realPathSync(Deno.makeTempDirSync()));
  writeFiles(cwd, files);
  const run = (args, options) => fastRlm(args, { cwd, env: { XDG_STATE_HOME: state }, ...options });
  return { cwd, state, run };
}
