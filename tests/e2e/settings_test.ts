import { assertAnswer, assertRefused, fastRlm, repl, scripted } from "../support/mod.ts";

Deno.test("flags beat --config, which beats the user's config, and the folder's is never read", async () => {
  const options = {
    config: { primary_agent: scripted("user") },
    files: {
      "given.yaml": `primary_agent: "${scripted("given")}"`,
      "config.yaml": `primary_agent: "${scripted("folder")}"`,
      "fast-rlm/config.yaml": `primary_agent: "${scripted("folder")}"`,
    },
    model: (request) => repl(`FINAL('${request.model}')`),
  };
  const given = ["q", "--config", "given.yaml"];
  assertAnswer(await fastRlm(["q"], options), "user");
  assertAnswer(await fastRlm(given, options), "given");
  assertAnswer(await fastRlm([...given, "--primary-agent", scripted("flag")], options), "flag");
});

const MISTAKES = {
  "a misspelt config key": [["q"], { config: { max_dept: 1 } }, "max_dept", "max_depth"],
  "a config value of the wrong type": [["q"], { config: { max_depth: "deep" } }, "max_depth"],
  "a config file that does not parse": [["q", "--config", "c.yaml"], {
    files: { "c.yaml": "a: [" },
  }, "c.yaml"],
  "a missing config file": [["q", "--config", "absent.yaml"], {}, "absent.yaml"],
  "a misspelt flag": [["q", "--max-dpeth", "1"], {}, "--max-depth"],
  "a limit that is no number": [["q", "--max-money-spent", "lots"], {}, /max.money.spent/],
  "a run with no agent": [["q"], { config: { primary_agent: undefined } }, "--primary-agent"],
  "an unknown agent": [["q", "--primary-agent", "cli:clod?model=m"], {}, "clod", "claude-code"],
  "a malformed schema": [["q", "--output-schema", '{"type": "strng"}'], {}, /schema/i],
  "a log folder that is a file": [["q", "--log-dir", "taken"], { files: { taken: "" } }, "taken"],
};

for (const [mistake, [args, options, ...facts]] of Object.entries(MISTAKES)) {
  Deno.test(`${mistake} is refused before anything is spent`, async () => {
    assertRefused(await fastRlm(args, options), ...facts);
  });
}
