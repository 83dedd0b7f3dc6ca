import { basename, join } from "node:path";
import { Gaps } from "../../lib/core/gaps.ts";
import { Catalog } from "../../lib/files/catalog.ts";
import { typeOf } from "../../lib/files/formats.ts";
import contextOperations from "../../lib/helpers/context/host.ts";
import { OutputStaging } from "../../lib/run/output_staging.ts";
import { SandboxPool } from "../../lib/sandbox/pool.ts";

const LIMITS = { execTimeoutMs: 20_000, maxMemoryMb: 256, truncateLen: 2000 };

export const echo = (request) => Promise.resolve(JSON.stringify(`re:${request.prompt}`));

/** What an operation is given. `unread` names the files whose gaps are open. */
export function testScope(signal = new AbortController().signal) {
  const [gaps, warnings] = [new Gaps(() => {}), []];
  return {
    run: { gaps },
    agent: { place: { run_id: "root" } },
    signal,
    warnings,
    warn: (text) => warnings.push(text),
    unread: () => [...new Set(gaps.of("root").flatMap(({ parts }) => [...parts]))].sort(),
  };
}

/** A pool with its root REPL. `child` opens another REPL on a packed context. */
export function start(
  { input = { kind: "value", json: '"hello"' }, limits = {}, host: other = echo, poolLimits } = {},
) {
  const pool = new SandboxPool(poolLimits);
  const scope = testScope();
  const operations = contextOperations({ catalog: new Catalog(input, "", () => {}) });
  function host(request, ...rest) {
    const [helper, name] = String(request?.type).split(".");
    return helper === "context" ? operations[name].run(request, scope) : other(request, ...rest);
  }
  const sandboxes = pool.serve({
    input,
    output: new OutputStaging(Deno.makeTempDirSync()),
    userTools: {
      files: {},
      functions: {},
      servers: [],
      hosts: [],
      env: {},
      structured: true,
      inheritTools: false,
      inheritMcp: false,
    },
    limits: { ...LIMITS, ...limits },
  });
  const root = sandboxes.open({ context: null, seed: "root", depth: 0 }, host);
  return {
    root,
    unread: scope.unread,
    /** As the loop does once it has told the model. */
    showGaps: () => scope.run.gaps.of("root").forEach((gap) => gap.isShown = true),
    child: (context = "text:", seed = "child", depth = 1) =>
      sandboxes.open({ context, seed, depth }, host),
    /** The run's input, opened anew. */
    reopen: () => sandboxes.open({ context: null, seed: "root", depth: 0 }, host),
    [Symbol.asyncDispose]: () => pool[Symbol.asyncDispose](),
  };
}

/** What the code passes to FINAL. */
export async function finalOf(repl, code) {
  const { final, output } = await repl.execute(code);
  if (final === null) throw new Error(`No FINAL from:\n${code}\n${output}`);
  return JSON.parse(final);
}

/** The output of code that must fail. */
export async function errorOf(repl, code) {
  const { failed, final, output } = await repl.execute(code);
  if (!failed || final !== null) throw new Error(`No error from:\n${code}\n${output}`);
  return output;
}

export function tempFolder() {
  const path = Deno.makeTempDirSync({ prefix: "fast-rlm-test-" });
  return {
    path,
    write(name, data) {
      const file = join(path, name);
      Deno.writeFileSync(file, typeof data === "string" ? new TextEncoder().encode(data) : data);
      return file;
    },
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
  };
}

/** The input of one plain file. `warnings` collects what the user would be told. */
export function fileInput(path, extension) {
  const file = {
    name: basename(path),
    path,
    size: Deno.statSync(path).size,
    format: typeOf(`a.${extension}`).format,
    converts: false,
  };
  const warnings = [];
  return {
    kind: "file",
    files: [file],
    sources: [],
    leftOut: "",
    unread: new Map(),
    conversions: { converter: { folder: `${path}.converted` }, startDocuments() {} },
    tell: (text) => warnings.push(text),
    warnings,
  };
}
