import assert from "node:assert/strict";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { Loopback } from "../support/loopback.ts";
import { allText, assertMentions, offlineTest } from "../support/mod.ts";

/** One red pixel. */
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

async function showImage(agent, envOf) {
  await using loopback = await Loopback.start(() => "A dot");
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", join(import.meta.dirname, "show_image.ts"), agent, PNG],
    env: await envOf(loopback.url),
  }).output();
  return {
    said: new TextDecoder().decode(stdout) || new TextDecoder().decode(stderr),
    requests: loopback.requests,
  };
}

function assertSeen({ said, requests }) {
  assert.equal(said, "A dot\n");
  assert.equal(requests[0].body.split(PNG).length - 1, 2);
  assertMentions(allText(requests[0]), "What is this?");
  assert.ok(!allText(requests[0]).includes(PNG));
}

const homeOf = (name) => async (url) =>
  (await plantHome(CLI_SETUPS[name], { url, home: Deno.makeTempDirSync() })).env;

Deno.test("images reach OpenAI's API and Anthropic's", async () => {
  assertSeen(await showImage("m", (url) => ({ RLM_MODEL_BASE_URL: url })));
  const anthropic = (url) => ({ RLM_ANTHROPIC_BASE_URL: url, RLM_ANTHROPIC_API_KEY: "key" });
  assertSeen(await showImage("claude-sonnet-5", anthropic));
});

for (const name of ["claude-code", "codex"]) {
  for (const warm of [true, false]) {
    offlineTest(`images reach the model through ${name}, with warm=${warm}`, async () => {
      assertSeen(
        await showImage(`cli:${name}?model=${CLI_SETUPS[name].model}&warm=${warm}`, homeOf(name)),
      );
    });
  }
}

offlineTest("an agent that would drop images says that it takes none", async () => {
  for (const agent of ["cli:gemini?model=m", "acp:codex"]) {
    assert.equal((await showImage(agent, homeOf("codex"))).said, "no images\n", agent);
  }
});
