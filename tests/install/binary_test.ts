// With no compile runtime in Deno's cache, no binary can be made, and its test shows as skipped. A
// stand-in for the runtime still shows what would be embedded. One `deno task compile` with a network
// fetches the real one.
import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import config from "../../deno.json" with { type: "json" };
import { EMBEDDED_CACHE, STACK_FLAG } from "../../lib/os/self.ts";
import manifest from "../../package.json" with { type: "json" };
import { denoDir } from "../../scripts/packages.ts";
import { assertExit, assertMentions, writeFiles } from "../support/mod.ts";
import { assertMainJob, finish, newUser, ROOT, start, stopAndGoOn, succeed } from "./support.ts";

const { target, os } = Deno.build;
const COMPILE = [Deno.execPath(), "task", "compile"];
const hasRuntime = existsSync(
  join(denoDir(), `dl/release/v${Deno.version.deno}/denort-${target}.zip`),
);

/** Deno embeds a JSON tree of names and places, and then the contents. Each follows its length. */
function embeddedFiles(binary) {
  const treeStart = binary.indexOf('[{"Dir":{"n":".deno_compile_node_modules"');
  const treeEnd = treeStart + binary.readUInt32LE(treeStart - 8);
  const contents = binary.subarray(treeEnd + 8);
  const walk = (entries, folder) =>
    entries.flatMap(({ Dir, File }) =>
      Dir
        ? walk(Dir.e, `${folder}${Dir.n}/`)
        : [[folder + File.n, contents.subarray(File.o[0], File.o[0] + File.o[1])]]
    );
  return new Map(walk(JSON.parse(binary.toString("utf8", treeStart, treeEnd)), ""));
}

function filesUnder(folder) {
  return readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`)
    .filter((name) => statSync(join(ROOT, name)).isFile());
}

Deno.test(
  "what is embedded in the binary",
  { ignore: !hasRuntime && os !== "linux" },
  async (t) => {
    await using user = await newUser();
    const env = hasRuntime ? {} : { DENORT_BIN: "/bin/true" };
    await succeed([...COMPILE, target, "--into", user.root], { cwd: ROOT, env });
    const path = join(user.root, target, "fast-rlm");
    const binary = readFileSync(path);
    const files = embeddedFiles(binary);
    const holds = (name, source) => files.get(name)?.equals(readFileSync(source));
    const packaged = ".deno_compile_node_modules/localhost";

    await t.step("holds every worker, prompt, preset and other file of ours", () => {
      const ours = ["main.ts", "deno.json", ...filesUnder("lib"), ...filesUnder("presets")];
      assert.deepEqual(ours.filter((name) => !holds(name, join(ROOT, name))), []);
    });
    await t.step("holds all of Pyodide, and a snapshot where the sandbox looks for it", () => {
      const pyodide = dirname(fileURLToPath(import.meta.resolve("pyodide/pyodide.asm.wasm")));
      for (
        const name of [
          "pyodide.asm.wasm",
          "pyodide.asm.mjs",
          "python_stdlib.zip",
          "pyodide-lock.json",
        ]
      ) {
        assert.ok(
          holds(
            `${packaged}/pyodide/${manifest.dependencies.pyodide}/${name}`,
            join(pyodide, name),
          ),
          name,
        );
      }
      const [snapshot, ...others] = readdirSync(EMBEDDED_CACHE).map((name) =>
        join(EMBEDDED_CACHE, name)
      );
      assert.ok(holds(relative(ROOT, snapshot), snapshot));
      assert.deepEqual(others, []);
    });
    await t.step("holds both engines, and unpacks itself so that they can run", () => {
      const names = [...files.keys()].join("\n");
      assertMentions(names, /\/bin\/rg$/m, /\/duckdb\.node$/m, /\/libduckdb\.(so|dylib)$/m);
      assert.ok(binary.includes('"self_extracting":"'));
    });
    await t.step(
      "holds the packages that the npm package lists, and none that only tests use",
      () => {
        const held = Object.entries(config.imports)
          .map(([name, specifier]) => [name, specifier.split("@").at(-1)])
          .filter(([name, version]) => files.has(`${packaged}/${name}/${version}/package.json`));
        assert.deepEqual(Object.fromEntries(held), manifest.dependencies);
      },
    );
    await t.step("comes with the licence of each package that it holds", () => {
      const licences = readFileSync(join(dirname(path), "THIRD_PARTY_LICENSES.txt"), "utf8");
      const held = [...files.keys()].flatMap((name) =>
        name.match(/localhost\/((?:@[^/]+\/)?[^/]+\/[^/]+)\/package\.json$/)?.[1] ?? []
      );
      assertMentions(licences, "PDFium", ...held.map((id) => id.replace(/\/(?=[^/]+$)/, " ")));
    });
    await t.step(
      "lacks the files that never run, and the sources run on what is left",
      async () => {
        const embedded = [...files].filter(([name]) => name.startsWith(packaged));
        assert.deepEqual(
          embedded.map(([name]) => name).filter((name) => /musl.*\.so$|\.map$/.test(name)),
          [],
        );
        const DENO_DIR = join(user.root, "deno");
        const inCache = embedded.map((
          [name, bytes],
        ) => [name.replace(packaged, "npm/registry.npmjs.org"), bytes]);
        writeFiles(DENO_DIR, Object.fromEntries(inCache));
        chmodSync(join(DENO_DIR, inCache.find(([name]) => name.endsWith("/bin/rg"))[0]), 0o755);
        // Unlike a binary, a run from source wants a folder for each package of the lock file.
        for (const id of Object.keys(JSON.parse(readFileSync(join(ROOT, "deno.lock"))).npm)) {
          const folder = id.replace(/(?<=.)@([^_]+).*/, "/$1");
          mkdirSync(join(DENO_DIR, "npm/registry.npmjs.org", folder), { recursive: true });
        }
        user.env.DENO_DIR = DENO_DIR;
        await assertMainJob(user, [
          Deno.execPath(),
          "run",
          "-A",
          "--cached-only",
          join(ROOT, "main.ts"),
        ]);
      },
    );
    await t.step("has the flags built in that a run from source takes from elsewhere", () => {
      const start = binary.indexOf('{"argv":');
      const built = JSON.parse(
        binary.toString("utf8", start, start + binary.readUInt32LE(start - 8)),
      );
      assert.ok(built.v8_flags.includes(STACK_FLAG));
      assert.deepEqual(built.unstable_config.features.toSorted(), config.unstable.toSorted());
      assert.equal(built.unstable_config.raw_imports, true);
    });
  },
);

Deno.test("the binary runs with no Deno, Node or cache", { ignore: !hasRuntime }, async () => {
  await using user = await newUser();
  await succeed([...COMPILE, target, "--into", user.root], { cwd: ROOT });
  const path = join(user.root, target, "fast-rlm");
  await assertMainJob(user, [path]);
  assert.doesNotMatch(readdirSync(user.home, { recursive: true }).join(), /\.snapshot/);
  await stopAndGoOn(user, [path]);
});

Deno.test("an unknown target is refused, with the four that there are", async () => {
  const run = await finish(start([...COMPILE, "windows"], { cwd: ROOT }));
  assertExit(run, 2);
  assertMentions(run.stderr, '"windows"', "x86_64-unknown-linux-gnu", "aarch64-apple-darwin");
});
