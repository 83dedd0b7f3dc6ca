import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { errorOf, fileInput, finalOf, start, tempFolder } from "./harness.ts";

// Pyodide's own modules still hold a way into JavaScript. The permissions have to hold without it.
const FIND_JAVASCRIPT = `
import gc
gc.unfreeze()
spaces = [o for o in gc.get_objects() if type(o) is dict]
proxies = [v for o in spaces for v in list(o.values()) if type(v).__name__ == "JsProxy"]
pyodide = next(p for p in proxies if hasattr(p, "mountNodeFS"))
`;

Deno.test("Python is sealed in", async (t) => {
  using folder = tempFolder();
  const input = folder.write("input.txt", "chosen");
  const secret = folder.write(".env", "swordfish");
  const marker = `${folder.path}/marker`;
  let connections = 0;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
    connections++;
    return new Response("swordfish");
  });
  const { port } = server.addr;
  Deno.env.set("FAST_RLM_TEST_SECRET", "swordfish");
  await using run = start({ input: fileInput(input, "text") });
  Deno.env.delete("FAST_RLM_TEST_SECRET");
  const { root } = run;

  await t.step("it reads the selected file, and sees no neighbour and no environment", async () => {
    const code = "import os\nFINAL([os.listdir('/input'), open('/input/input.txt').read()])";
    assert.deepEqual(await finalOf(root, code), [["input.txt"], "chosen"]);
    assert.doesNotMatch(
      await finalOf(root, "FINAL(str(os.environ))"),
      /swordfish|fast-rlm|deno|\.ts/,
    );
  });

  await t.step("each refusal is an ordinary error", async () => {
    const attempts = [
      `open("${secret}")`,
      "open('/input/.env')",
      "open('/input/input.txt', 'w')",
      "os.chmod('/input/input.txt', 0o777)",
      "os.remove('/input/input.txt')",
      "open('/input/new', 'w')",
      "open('/converted/0')",
      "open('/converted/-2')",
      "open('/converted/../.env')",
      "open('/lib/python314.zip', 'ab', 0).write(b'x')",
      `os.system("touch ${marker}")`,
      `import subprocess; subprocess.run(["touch", "${marker}"])`,
      `import socket; socket.create_connection(("127.0.0.1", ${port}))`,
      `import urllib.request; urllib.request.urlopen("http://127.0.0.1:${port}")`,
      "import js",
      "import pyodide_js",
      "import pyodide.code; pyodide.code.run_js('1')",
      "input()",
    ];
    for (const code of attempts) assert.match(await errorOf(root, code), /Error.*\n.*kept/, code);
    assert.equal(await finalOf(root, `import posix\nFINAL(posix.system("touch ${marker}"))`), -1);
  });

  await t.step("a JavaScript object does not lead to running JavaScript", async () => {
    const code =
      "import pyodide.ffi\npyodide.ffi.to_js([]).constructor.constructor('return Deno')()";
    assert.match(await errorOf(root, code), /JavaScript cannot be run/);
  });

  await t.step("Pyodide's own access to files is refused by Deno", async () => {
    const code = `${FIND_JAVASCRIPT}from pyodide.ffi import to_js
os.mkdir("/tmp/host")
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, to_js({"root": "${folder.path}"}), "/tmp/host")`;
    assert.match(await errorOf(root, code), /Requires read access/);
  });

  await t.step("nothing got out", () => {
    assert.deepEqual([connections, existsSync(marker), Deno.readTextFileSync(input)], [
      0,
      false,
      "chosen",
    ]);
  });

  await t.step("even JavaScript that does run has no permission", async () => {
    const script = folder.write(
      "sealed.ts",
      `
import { seal } from "${import.meta.resolve("../../lib/sandbox/inside/seal.ts")}";
seal();
const attempts = [
  () => Deno.readTextFile("${secret}"),
  () => Deno.writeTextFile("${marker}", ""),
  () => fetch("http://127.0.0.1:${port}"),
  () => new Deno.Command("/bin/sh", { args: ["-c", ":"] }).output(),
  () => Deno.env.toObject(),
  () => Deno.hostname(),
  () => Deno.dlopen("${secret}", {}),
];
for (const attempt of attempts) console.log(await Promise.try(attempt).catch((error) => error.name));`,
    );
    const args = ["run", "--allow-all", "--no-prompt", "--no-config", script];
    const { stdout } = await new Deno.Command(Deno.execPath(), { args }).output();
    assert.equal(new TextDecoder().decode(stdout), "NotCapable\n".repeat(7));
  });
});
