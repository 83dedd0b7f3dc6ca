// Random programs of asks, maps and children, under random failures, cancellations and kills. The
// programs swallow every error, as a careless model's would.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { seededRandom } from "../../lib/samples/random.ts";
import { hang, itemsOf, lastText, repl, startFastRlm } from "../support/mod.ts";

const SEEDS = Number(Deno.env.get("PROGRAM_SEEDS") ?? 8);
const FAULTY_STARTS = 3;

const valueOf = (name) => crc32(name) % 1000;
const sumOf = (names) => names.reduce((sum, name) => sum + valueOf(name), 0);
const asks = (names) =>
  `sum(int(r) for r in await batch_llm_query(map(llm_ask, ${names})) if isinstance(r, str))`;

/** Each gives code that sets `part` to the sum of the names' values. */
const PARTS = [
  (names) => `part = ${asks(names)}`,
  (names) => `part = sum(await llm_map(${names}, "Give the value.", int))`,
  (names) => `part = await llm_query(${names})`,
  (names) => `part = sum(map(int, await asyncio.gather(*map(llm_ask, ${names}))))`,
  (names) =>
    `unwanted = [asyncio.create_task(llm_ask("unwanted " + name)) for name in ${names}]
    await asyncio.sleep(0.02)
    for task in unwanted: task.cancel()
    part = ${asks(names)}`,
];

function randomProgram(random) {
  const groups = Array.from(
    { length: random.int(2, 4) },
    (_, block) => Array.from({ length: random.int(1, 6) }, (_, n) => `${block}.${n}`),
  );
  const blocks = groups.map((names, block) =>
    `# ${block}\nimport asyncio\npart = 0\ntry:\n    ${random.pick(PARTS)(JSON.stringify(names))}
except LLMError: pass\nglobals().setdefault("parts", {})[${block}] = part`
  );
  const final = `# ${blocks.length}\nFINAL(sum(parts.values()))`;
  return { blocks: [...blocks, final], answer: sumOf(groups.flat()) };
}

/** Told of a gap, the model sometimes runs its last block again, and sometimes goes on. */
function playing(blocks, random) {
  return (request) => {
    const last = Number(request.messages.at(-2)?.text.match(/# (\d+)/)[1] ?? -1);
    const isRetry = lastText(request).includes("Missing so far") && random.int(0, 1) === 0;
    return repl(blocks[Math.min(last + (isRetry ? 0 : 1), blocks.length - 1)]);
  };
}

function reply(request) {
  const items = itemsOf(request);
  if (items.length === 0) return `${valueOf(lastText(request))}`;
  return items.map(([id, item]) => `${id}|${valueOf(item)}`).join("\n");
}

for (let seed = 1; seed <= SEEDS; seed++) {
  Deno.test(`a run is right or says that it is not whole, and pays once (seed ${seed})`, async () => {
    const random = seededRandom(seed * 104_729);
    const { blocks, answer } = randomProgram(random);
    const child = [`# 0\ntotal = ${asks("context")}`, "# 1\nFINAL(total)"];
    let [args, first, run] = [["q", "--api-max-retries", "0"]];
    for (let start = 0; run?.code !== 0; start++) {
      assert.ok(start < FAULTY_STARTS + 3, `No answer without faults:\n${run?.stderr}`);
      const isFaulty = start < FAULTY_STARTS;
      let untilKill = isFaulty && random.int(0, 1) ? random.int(2, 12) : Infinity;
      const faulty = (script, faults) => async (request, signal) => {
        if (--untilKill === 0) started.kill(random.pick(["SIGKILL", "SIGTERM"]));
        if (untilKill <= 0) return hang(signal);
        await sleep(random.int(0, 30));
        return isFaulty && random.int(0, 3) === 0 && random.pick(faults)?.(request) ||
          script(request);
      };
      const failures = ["rejected", "cut_stream"].map((failure) => () => ({ failure }));
      const skipsAnItem = (request) => itemsOf(request).length > 0 && reply(request).slice(1);
      const started = await startFastRlm(args, {
        model: faulty(playing(blocks, random), [
          undefined,
          undefined,
          () => ({ failure: "usage_limit" }),
        ]),
        child: faulty(playing(child, random), [undefined, ...failures]),
        ask: faulty(reply, [...failures, skipsAnItem]),
      });
      run = await started.finished;
      assert.ok([0, 3, 137, 143].includes(run.code), run.stderr);
      first ??= run;
      args = ["resume", first.logFile];
    }
    assert.equal(run.json, answer);

    // A resume sends a cancelled call again, and it may finish first this time, though a rerun of its
    // block got that reply too. So such calls are paid once for each time that the code makes them.
    const nameOf = ({ prompt, key }) => prompt.startsWith("unwanted") ? key : prompt;
    const paid = first.log.flatMap((event) =>
      event.event_type === "map_results"
        ? event.items
        : event.kind === "ask" && event.reply
        ? [nameOf(event)]
        : []
    );
    assert.deepEqual(paid, [...new Set(paid)]);
  });
}
