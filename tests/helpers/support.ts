// The real engines, on files in a fresh folder.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Catalog } from "../../lib/files/catalog.ts";
import searchOperations from "../../lib/helpers/search/host.ts";
import { Sql } from "../../lib/helpers/sql/sql.ts";
import { selectInput } from "../../lib/files/select/select.ts";
import { addDigests } from "../../lib/os/fingerprint.ts";
import { Loopback } from "../support/loopback.ts";
import { cacheHome, fastRlm, isPlain } from "../support/mod.ts";
import { play } from "../support/script.ts";
import { Reaper } from "../../lib/os/reaper.ts";
import { testScope } from "../sandbox/harness.ts";
import { writeFiles } from "../support/fast_rlm.ts";

/** `others` lie beside the selected folder. */
export async function enginesOn(files, { limits = {}, others = {} } = {}) {
  const reaper = new Reaper();
  const root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "rlm-engines-" }));
  const dir = join(root, "in");
  writeFiles(dir, files);
  writeFiles(root, others);
  const ending = new AbortController();
  const input = await selectInput({
    paths: ["in"],
    cwd: root,
    settings: { hidden: false, no_ignore: false, cache: false },
    folder: reaper.folder,
    holdStill: (files, sources) => ({ files, sources: addDigests(sources) }),
    notify() {},
    progress() {},
    signal: ending.signal,
  });
  const opened = new AsyncDisposableStack();
  const catalog = opened.use(new Catalog(input, reaper.folder, () => {}));
  const setup = {
    catalog,
    opened,
    folder: reaper.folder,
    groups: reaper,
    limits: { execTimeoutMs: 120_000, maxMemoryMb: 1024, ...limits },
  };
  const database = new Sql(setup);
  const all = [...input.files.keys()];
  const numberOf = (name) => input.files.findIndex((file) => file.name === name);
  const parsed = (answer) => ({ ...answer, value: JSON.parse(answer.json) });

  async function query(query, signal = ending.signal) {
    const tables = JSON.parse(await database.tablesOf(query, signal)).flatMap((name) => {
      const [, file, sheet = null, pick] = name.match(
        /^(.*?)(?:(?<=\.xlsx?|\.html)\/(.*?))?(?:#(\d+|cells))?$/,
      );
      const isGlob = file.endsWith("*");
      const files = isGlob
        ? all.filter((n) => input.files[n].name.startsWith(file.slice(0, -1)))
        : [numberOf(file)];
      return files[0] < 0 ? [] : { name, files, sheet, isGlob, pick: Number(pick) || pick };
    });
    const files = await Promise.all(
      tables.flatMap(({ files }) => files).map((n) => catalog.open(n)),
    );
    return parsed(await database.run({ query, tables }, files, signal));
  }

  return {
    root,
    dir,
    query,
    rows: async (text) => (await query(text)).value,
    async search(pattern, options) {
      const request = { pattern, files: all, caseSensitive: false, around: 0, limit: 50 };
      const scope = testScope(ending.signal);
      const json = await searchOperations(setup).search.run({ ...request, ...options }, scope);
      const { counts, hits } = JSON.parse(json);
      return {
        counts,
        hits: hits.map((hit) => hit.slice(0, 4)),
        headings: hits.map((hit) => hit[4]),
        notes: scope.warnings,
        unread: scope.unread(),
      };
    },
    page: async (name, page) =>
      JSON.parse(
        await searchOperations(setup).page.run({ file: numberOf(name), page }, testScope()),
      ),
    async [Symbol.asyncDispose]() {
      ending.abort();
      await opened.disposeAsync();
      input.conversions.converter.close();
      await reaper[Symbol.asyncDispose]();
      Deno.removeSync(root, { recursive: true });
    },
  };
}

export function linesOf(count, line) {
  return Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
}

/** The run's one map, as `log --csv` writes it. */
export async function csvOf(run) {
  const { dir, stderr } = await fastRlm(["log", run.logFile, "--csv", "map.csv"]);
  assert.doesNotMatch(stderr, /Choose|no results/);
  return Deno.readTextFileSync(`${dir}/map.csv`);
}

/** Runs that share a cache. Its key has the model's address, so they share that too. */
export async function sharedCache() {
  let respond;
  const loopback = await Loopback.start((request) => respond(request));
  const env = { XDG_CACHE_HOME: cacheHome(), RLM_MODEL_BASE_URL: loopback.url };
  return {
    async run(args, { ask, model, ...options }) {
      const [turns, before] = [play(model, "model"), loopback.requests.length];
      respond = (request) => isPlain(request) ? ask(request) : turns(request);
      const run = await fastRlm(args, { ...options, env });
      return Object.assign(run, { requests: loopback.requests.slice(before) });
    },
    [Symbol.asyncDispose]: () => loopback[Symbol.asyncDispose](),
  };
}
