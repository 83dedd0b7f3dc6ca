import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gzipSync } from "node:zlib";
import { settingsSchema } from "../../lib/config/settings.ts";
import { parseYaml } from "../../lib/config/yaml.ts";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { Loopback } from "../support/loopback.ts";
import { samplePdf, sampleWorkbook } from "../support/documents.ts";
import { configurationPage } from "../../scripts/config_reference.ts";
import {
  assertAnswer,
  fastRlm,
  lastText,
  mapping,
  offlineTest,
  repl,
  writeFiles,
} from "../support/mod.ts";

const ROOT = join(import.meta.dirname, "../..");
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
]
  .filter((name) => name.endsWith(".md"));
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, code]) =>
    code
  );

/** A user's folder with all that the examples name, and a shell in which `fast-rlm` is installed. */
async function userFolder() {
  const loopback = await Loopback.start((request) =>
    repl(lastText(request).includes('"type":"object"') ? "FINAL({})" : "context\nFINAL(1)")
  );
  const [dir, home] = [Deno.makeTempDirSync(), Deno.makeTempDirSync()];
  const planted = await plantHome(CLI_SETUPS["claude-code"], { home, url: loopback.url });
  writeFiles(home, {
    ".config/fast-rlm/config.yaml": "primary_agent: root",
    "bin/fast-rlm": `#!/bin/sh\nexec deno run -A '${ROOT}/main.ts' "$@"`,
    "bin/journalctl": "#!/bin/sh\necho restarted",
  });
  for (const name of readdirSync(join(home, "bin"))) Deno.chmodSync(join(home, "bin", name), 0o755);
  writeFiles(dir, {
    "app.log": "GET / 500\n",
    "tickets.csv": "text\nlate\n",
    "labels.xlsx": sampleWorkbook({ Labels: [["late", "post"]] }),
    "week1.csv": "text\nlate\n",
    "week2.csv": "text\nlost\n",
    "nginx/access.log.1.gz": gzipSync("GET / 502\n"),
    "contracts/a.pdf": samplePdf(["It renews."]),
    "fees.xlsx": sampleWorkbook({ Fees: [["a", 1]] }),
    "tools.py": blocksOf("docs/repl.md", "python").find((code) => code.includes("def ticket")),
  });
  new DatabaseSync(join(dir, "shop.db")).exec("CREATE TABLE customers (name)");
  const env = {
    ...planted.env,
    PATH: `${home}/bin:${Deno.env.get("PATH")}`,
    RLM_MODEL_BASE_URL: loopback.url,
    TICKET_TOKEN: "a-ticket-token",
  };
  return {
    dir,
    async run(script) {
      const options = { args: ["-euo", "pipefail", "-c", script], cwd: dir, env, stdin: "null" };
      const { success, stdout, stderr } = await new Deno.Command("bash", options).output();
      assert.ok(success, `${script}\n${await new Blob([stdout, stderr]).text()}`);
      return new TextDecoder().decode(stdout);
    },
    [Symbol.asyncDispose]: () => loopback[Symbol.asyncDispose](),
  };
}

// The commands that install the program have tests of their own.
const EARLIER_RUN = "LOG=$(fast-rlm q 2>&1 | sed -n 's/^Log: //p')\n";
for (const page of PAGES.filter((page) => !/install/.test(page))) {
  const blocks = blocksOf(page, "sh").filter((block) =>
    /^fast-rlm /m.test(block) && !/^(npm|npx|deno) /m.test(block)
  );
  if (blocks.length === 0) continue;
  offlineTest(`the commands in ${page} run`, async () => {
    await using user = await userFolder();
    for (const block of blocks) {
      await user.run(block.includes("$LOG") ? EARLIER_RUN + block : block);
    }
  });
}

// The Python program needs the client, so tests/install/python_test.ts runs it.
Deno.test("the Deno program in docs/programs.md runs", async () => {
  await using user = await userFolder();
  writeFiles(user.dir, { "caller.ts": blocksOf("docs/programs.md", "ts")[0] });
  // A project that links ours would resolve its packages anew, which takes the network.
  assert.equal(await user.run(`deno run -A --config '${ROOT}/deno.json' caller.ts`), "{} 0\n");
});

Deno.test("the example in docs/repl.md runs", async () => {
  const run = await fastRlm(["a\nb"], {
    model: repl(blocksOf("docs/repl.md", "python")[0]),
    ask: mapping(() => "network"),
  });
  assertAnswer(run, { network: 2 });
});

Deno.test("the jobs in docs/jobs.md and examples/ run", async () => {
  const files = {
    "errors.py": blocksOf("docs/jobs.md", "python")[0],
    "tickets.py": read("examples/weekly_tickets.py"),
    "a.csv": "id,text\n1,ERROR in my bill\n2,\n3,Charged twice\n",
  };
  assertAnswer(await fastRlm(["run", "errors.py", "a.csv"], { files }), 1);
  const ask = mapping(() => "billing");
  const { json } = await fastRlm(["run", "tickets.py", "a.csv", "--json"], { files, ask });
  assert.deepEqual(json.results, { billing: 2, delivery: 0, account: 0, other: 0 });
  assert.match(json.files.join(), /tickets\.xlsx$/);
});

Deno.test("the config reference is up to date, and every YAML example is a valid config", () => {
  assert.equal(read("docs/configuration.md"), configurationPage());
  for (const page of PAGES.filter((page) => !/(programs|jobs)\.md$/.test(page))) {
    for (const block of blocksOf(page, "yaml")) settingsSchema.parse(parseYaml(block));
  }
});

/** Of TypeScript or Python. It takes docstrings too, and errs on the side of taking more. */
function withoutComments(source) {
  return source.replace(/^\s*\/\*[^]*?\*\/|^\s*"""[^]*?"""|(^|\s)(\/\/|#) .*/gm, "");
}

Deno.test("every message in the troubleshooting table is one that the program gives", () => {
  const source = readdirSync(join(ROOT, "lib"), { recursive: true }).filter((name) =>
    /\.(ts|py)$/.test(name)
  )
    .map((name) => withoutComments(read(`lib/${name}`))).join("\n");
  const messages = [...read("docs/install.md").matchAll(/^\| `(.*?)`/gm)].map(([, text]) => text);
  assert.deepEqual(messages.filter((message) => !source.includes(message)), []);
});

Deno.test("every link between the pages leads somewhere", () => {
  const anchorsOf = (page) =>
    read(page).match(/^#+ .*/gm).map((line) =>
      line.toLowerCase().replace(/^#+ |[^\w -]/g, "").replaceAll(" ", "-")
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    }).map(([link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});
