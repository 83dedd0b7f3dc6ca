// The Python client, from a wheel. `deno task test` fetches the wheels that pip needs.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import {
  allText,
  assertAnswer,
  assertExit,
  assertMentions,
  hang,
  offlineTest,
  play,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { finish, newUser, ROOT, sharedCaches, succeed } from "./support.ts";

const HEAD = `import json, warnings, pydantic, pickle
from fast_rlm import RLMConfig, RunError, Session, run
config = RLMConfig(primary_agent="root")
`;

offlineTest("the Python client works from a wheel, outside the checkout", async (t) => {
  await using user = await newUser();
  const [venv, wheels, bin] = ["venv", "wheels", "bin"].map((name) => join(user.root, name));
  const python = join(venv, "bin/python");
  await succeed(["python3", "-m", "venv", venv]);
  await succeed([python, "-m", "pip", "wheel", "--wheel-dir", wheels, join(ROOT, "python")]);
  const pip = [python, "-m", "pip", "install", "--no-compile"];
  await succeed([...pip, join(wheels, readdirSync(wheels)[0]), "pydantic"]);
  const start = (code, env) => {
    writeFiles(user.dir, { "script.py": code });
    return user.start([python, "script.py"], env);
  };
  const inTurn = (...replies) => play(replies, "model");
  const script = (code, env) => finish(start(HEAD + code, env));
  const install = (text) => {
    writeFiles(bin, { "fast-rlm": `#!/bin/sh\n${text}` });
    chmodSync(join(bin, "fast-rlm"), 0o755);
  };
  Object.assign(user.env, sharedCaches(), { PATH: `${bin}:${user.env.PATH}` });

  await t.step("with no command, or an old one, it says how to install it", async () => {
    assertMentions((await script("run('q')")).stderr, "npm install --global");
    install("exit 2");
    assertMentions((await script("run('q')")).stderr, "gave no version", "0.3 or later");
    install("echo 0.2.0");
    assertMentions((await script("run('q')")).stderr, "is version 0.2.0", "npm install --global");
  });
  install(`exec '${Deno.execPath()}' run -A '${ROOT}/main.ts' "$@"`);

  await t.step("the old package's first example runs, on the real opencode", async () => {
    const planted = await plantHome(CLI_SETUPS.opencode, { ...user, url: user.loopback.url });
    const file = join(user.home, ".config/opencode/opencode.json");
    const settings = JSON.parse(readFileSync(file));
    const options = { baseURL: `${user.loopback.url}/v1`, apiKey: "dummy" };
    settings.provider.anthropic = { options, models: { "claude-sonnet-5": {} } };
    Deno.writeTextFileSync(file, JSON.stringify(settings));
    user.model = repl("FINAL(2 + 2)");
    const code = `from fast_rlm import run, RLMConfig
answer = run("What is 2+2?", config=RLMConfig(primary_agent="cli:opencode?model=anthropic/claude-sonnet-5"))
print(answer["results"])`;
    const PATH = `${bin}:${Deno.env.get("PATH")}`;
    assertAnswer(await finish(start(code, { ...planted.env, PATH })), "4");
    assert.equal(user.loopback.requests.at(-1).model, "claude-sonnet-5");
  });

  await t.step("the manual's example runs", async () => {
    const [, code] = readFileSync(join(ROOT, "docs/programs.md"), "utf8").match(
      /```python\n(from fast_rlm[^]*?)```/,
    );
    writeFiles(user.dir, { "app.log": "GET /checkout 500\n" });
    writeFiles(user.home, { ".config/fast-rlm/config.yaml": "primary_agent: root" });
    user.model = inTurn(
      repl("FINAL([{'team': 1}])"),
      repl("FINAL([dict(team=owner('/checkout'), slow=1)])"),
    );
    assertAnswer(await finish(start(code)), "[{'team': 'payments', 'slow': 1}]");
  });

  await t.step("values are exact, secrets stay out of prompts, and on_step may fail", async () => {
    user.model = repl("import os\nFINAL([*context, len(os.environ['KEY'])])");
    const run = await script(`steps = []
def note(step):
    steps.append(step)
    raise KeyError("oops")
result = run([2**70, 1.0, "é\\n"], config=config, verbose=False, on_step=note,
             env_variables={"KEY": "a-long-secret"}, output_schema=list, instruction="Echo")
assert repr(result["results"]) == repr([2**70, 1.0, "é\\n", 13]), result
assert steps[-2]["totalUsage"] == result["usage"] and steps[-1]["result"][0] == 2**70
assert open(result["log_file"]).read()`);
    assertExit(run, 0);
    assertMentions(run.stderr, "on_step failed: KeyError");
    assert.doesNotMatch(user.loopback.requests.map(allText).join(), /a-long-secret/);
  });

  await t.step("mistakes raise before any call, and a stopped run goes on", async () => {
    const before = user.loopback.requests.length;
    user.model = inTurn(repl("x = await llm_ask('a')\nFINAL(x + await llm_ask('b'))"), "A", "B");
    const run = await script(`for wrong in [dict(config={"max_dept": 1}), dict(input_file="absent"),
              dict(tools=[lambda: 1]), dict(verbosity=7)]:
    try: run("q", **{"config": config, **wrong})
    except (ValueError, TypeError) as error: print(type(error).__name__)
try: run("q", config=RLMConfig("root", max_global_calls=2))
except RunError as error: stopped = pickle.loads(pickle.dumps(error))
done = run("q", config=RLMConfig("root", max_global_calls=9), resume=stopped.partial["log_file"])
assert ('resume="%s"' % stopped.partial["log_file"]) in str(stopped)
print(stopped.status, done["results"])`);
    assertAnswer(run, "ValueError\nValueError\nTypeError\nValueError\nstopped AB");
    assert.equal(user.loopback.requests.length - before, 3);
  });

  await t.step("a job runs in place of a question", async () => {
    writeFiles(user.dir, { "job.py": "FINAL(sum(context))" });
    assertAnswer(await script("print(run([1, 2], job='job.py', verbose=False)['results'])"), "3");
  });

  await t.step("a file that cannot be read brings no advice to resume", async () => {
    const job = "try: context['a.pdf']\nexcept Exception: pass\nFINAL(1)";
    writeFiles(user.dir, { "job.py": job, "in/a.pdf": "no PDF", "in/b.txt": "b" });
    const { stderr } = await script("run(input_file='in', job='job.py', verbose=False)");
    assertMentions(stderr, "RunError: Part of the work is missing");
    assert.doesNotMatch(stderr, /resume/);
  });

  await t.step(
    "a notebook shows Markdown laid out, with no tag or picture of the text's",
    async () => {
      writeFiles(user.dir, { "job.py": "FINAL('**a** <img src=x> ![b](y.png)')" });
      const { stdout } = await script("print(run([1], job='job.py', verbose=False)._repr_html_())");
      assertMentions(stdout, "<strong>a</strong> &lt;img");
      assert.doesNotMatch(stdout, /<img/);
    },
  );

  await t.step("a session keeps variables and functions, until it is cleared", async () => {
    user.model = inTurn(
      repl("n = 20\ndef twice(x): return 2 * x\nFINAL(n)"),
      repl("FINAL(twice(n))"),
    );
    const run = await script(`import os
with Session(config=config, verbose=False) as session:
    assert session.state_file is None and session.queries() == []
    session.query("one")
    assert session.query("two")["results"] == 40
    assert [query["final"] for query in session.queries()] == [20, 40]
    assert session.variables()["n"]["type"] == "int" and list(session.functions()) == ["twice"]
    folder = os.path.dirname(session.state_file)
    session.clear()
    assert session.variables() == {}
assert not os.path.exists(folder)`);
    assertExit(run, 0);
  });

  await t.step(
    "a DataFrame is an input, a file is a config, and a notebook shows the result",
    async () => {
      await succeed([...pip, "pandas", "polars"]);
      writeFiles(user.dir, { "own.yaml": "primary_agent: from-file" });
      user.model = repl("FINAL(context)");
      const run = await script(`import datetime, decimal, numpy, pandas, polars
day = datetime.datetime(2024, 5, 1, 9, 30)
columns = {"id": ["<b>", "c"], "at": [day, None], "n": [2**60 + 1, 2], "x": [0.5, float("nan")]}
rows = [{"id": "<b>", "at": "2024-05-01T09:30:00", "n": 2**60 + 1, "x": 0.5},
        {"id": "c", "at": None, "n": 2, "x": None}]
frame = pandas.DataFrame(columns)
for given in [frame.set_index("id"), polars.DataFrame(columns)]:
    result = run("Echo", input_file=given, config="own.yaml")
    assert result["results"] == rows, result
html = result._repr_html_()
assert "<th>at</th>" in html and "<td>&lt;b&gt;</td>" in html, html
odd = [numpy.int64(3), numpy.datetime64("2024-05-01"), decimal.Decimal("1.10"), pandas.NA, float("inf")]
got = run({"a": frame.to_dict("records"), "b": frame.convert_dtypes()[1:], "c": odd,
           "d": frame.groupby("id")["n"].count(), "e": frame.set_index("id", drop=False)},
          instruction="Echo", config="own.yaml")["results"]
assert got == {"a": rows, "b": rows[1:], "c": [3, "2024-05-01", 1.1, None, "inf"],
               "d": [{"id": "<b>", "n": 1}, {"id": "c", "n": 1}], "e": rows}, got
assert run({True: 1, None: 2}, instruction="Echo", config="own.yaml")["results"] == {"true": 1, "null": 2}
try: run(frame[["n", "n"]], config=config)
except ValueError as error: print(error)`);
      assertAnswer(run, "Two columns or keys are both named 'n': rename one");
      assert.equal(user.loopback.requests.at(-1).model, "from-file");
    },
  );

  await t.step("a run ends with the program that started it", async () => {
    const process = start(`${HEAD}run("q", config=config, log_dir="killed")`);
    user.model = (_, signal) => (process.kill("SIGKILL"), hang(signal));
    // The command shares the program's stderr, so this waits for both.
    await finish(process);
    const [log] = readdirSync(join(user.dir, "killed")).filter((name) => name.endsWith(".jsonl"));
    assertMentions(readFileSync(join(user.dir, "killed", log), "utf8"), "Python program stopped");
  });
});
