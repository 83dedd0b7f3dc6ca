// An answer that was computed reaches the user, whatever else goes wrong.
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Loopback } from "../support/loopback.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  fastRlm,
  lastText,
  repl,
  startFastRlm,
} from "../support/mod.ts";

Deno.test("the log's folder and the session's can go during the run", async () => {
  let dir;
  const run = await fastRlm(["q", "--session-dir", "s", "-q"], {
    stdin: "12345",
    prepare: (places) => void (dir = places.dir),
    model() {
      for (const folder of ["logs", "s"]) rmSync(join(dir, folder), { recursive: true });
      writeFileSync(join(dir, "s"), "in the way");
      return repl("FINAL(len(context))");
    },
  });
  assertAnswer(run, 5);
  assertMentions(run.stderr, "The session was not saved");
});

Deno.test("a refused login in one sub-call, or in the next turn, leaves a best effort", async () => {
  const block = repl("FINAL(len(await batch_llm_query(llm_ask('a'))))");
  const refused = { failure: "unauthorized" };
  assertBestEffort(await fastRlm(["q"], { model: [block], ask: refused }), 1, "401", "1 sub-call");
  const held = await fastRlm(["q"], { model: [block, refused], ask: { failure: "rejected" } });
  assertBestEffort(held, 1, "401", "1 sub-call");
});

Deno.test("a save that crashes Python is told to the model, or after FINAL to both", async () => {
  const folder = Deno.makeTempDirSync();
  const ask = (model) => fastRlm(["q", "--session-dir", folder], { model });
  const crash = `class Fatal:
    def __reduce__(self): __import__("os").abort()
value, newer = Fatal(), 2`;
  const run = await ask([repl("kept = 1"), repl(crash), repl(`${crash}\nFINAL(kept)`)]);
  assertAnswer(run, 1);
  assertMentions(lastText(run.requests[2]), "Saving the session crashed", "is lost");
  assertMentions(run.stderr, "variables are lost");
  const next = await ask([repl("FINAL([kept, 'newer' in dir()])")]);
  assertAnswer(next, [1, false]);
  assertMentions(lastText(next.requests[0]), /Not kept: .*crashed/);
});

Deno.test("a long answer is whole through a pipe that does not block and is read slowly", async () => {
  await using model = await Loopback.start(() =>
    repl("FINAL('short\\n' * 50_000 + 'x' * 200_000)")
  );
  const reader = `import os, subprocess, sys, time
out, into = os.pipe()
os.set_blocking(into, False)
run = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=into)
os.close(into)
size = len(os.read(out, 1))
time.sleep(0.5)
print(size + len(os.fdopen(out, "rb").read()))`;
  const main = join(import.meta.dirname, "../../main.ts");
  const { stdout } = await new Deno.Command("python3", {
    args: ["-c", reader, Deno.execPath(), "run", "-A", main, "q", "-q", "--primary-agent", "m"],
    cwd: Deno.makeTempDirSync(),
    env: { RLM_MODEL_BASE_URL: model.url },
  }).output();
  assert.equal(new TextDecoder().decode(stdout), "500001\n");
});

Deno.test("time that the machine sleeps does not count against a block", async () => {
  const started = await startFastRlm(["q", "--exec-timeout-ms", "4000"], {
    model: [repl("import time\nawait llm_ask('now')\ntime.sleep(1)\ntime.sleep(0.1)\nFINAL(1)")],
    ask() {
      sleep(300).then(() => started.kill("SIGSTOP")).then(() => sleep(4500))
        .then(() => started.kill("SIGCONT"));
      return "ok";
    },
  });
  assertAnswer(await started.finished, 1);
});

Deno.test("an answer that the disk has no room for is an error, with the way to get it", {
  ignore: !existsSync("/dev/full"),
}, async () => {
  const { logFile } = await fastRlm(["q"], { model: repl("FINAL('short')") });
  const main = join(import.meta.dirname, "../../main.ts");
  for (const flags of [[], ["--json"]]) {
    const { code, stderr } = await new Deno.Command("sh", {
      args: [
        "-c",
        '"$@" >/dev/full',
        "sh",
        Deno.execPath(),
        "run",
        "-A",
        main,
        "resume",
        logFile,
        ...flags,
      ],
    }).output();
    assert.equal(code, 1);
    assertMentions(new TextDecoder().decode(stderr), /Cannot write the whole answer.*resume/);
  }
});
