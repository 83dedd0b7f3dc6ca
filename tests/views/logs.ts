// Generated runs, as events and as the text of a log.
import { seededRandom } from "../../lib/samples/random.ts";

export const LOG_NAME = "run_2026-03-02T09-00-00-000Z.jsonl";
export const START = Date.parse("2026-03-02T09:00:00Z");
export const ROOT = { run_id: "5b1c7e52", depth: 0 };

export function at(seconds) {
  return new Date(START + seconds * 1000).toISOString();
}

export function event(seconds, event_type, fields = {}) {
  return { time: at(seconds), ...ROOT, event_type, ...fields };
}

export function spent(prompt_tokens, completion_tokens, cost, others = {}) {
  const total_tokens = prompt_tokens + completion_tokens;
  return { prompt_tokens, completion_tokens, total_tokens, cost, ...others };
}

export function call(from, to, fields) {
  return event(to, "model_call", { kind: "turn", model: "big", started: at(from), ...fields });
}

export function logOf(events) {
  return events.map((line) => JSON.stringify(line) + "\n").join("");
}

const [BIG, SMALL] = ["cli:claude-code?model=sonnet", "cli:claude-code?model=haiku"];
const TOPICS = ["billing", "sync", "login", "export", "search", "mobile", "import", "sharing"];

/** A root that makes `asks` sub-calls, meets an error, and then starts `children` agents. */
export function wideRun({ asks, children }) {
  const random = seededRandom(7);
  const query = "Which three problems made customers cancel most often last quarter?";
  const events = [event(0, "run_start", { query })];
  const usage = (model, tokens, cached) => {
    const out = random.int(60, 400);
    const cost = (model === BIG ? 3 : 1) * (tokens * (1 - 0.9 * cached) + 5 * out) / 1e6;
    return spent(tokens, out, cost, { cached_tokens: Math.round(tokens * cached) });
  };
  const begin = (time, place, model, task, output) =>
    events.push(
      event(time, "agent_start", { ...place, model, task }),
      event(time, "execution_result", { ...place, step: 0, code: "", output }),
    );
  /** Takes a turn, then does `work`, and gives the time at which the step ends. */
  const step = (time, place, { work = (time) => time, ...fields }) => {
    const model = place.depth === 0 ? BIG : SMALL;
    const replied = time + random.int(2500, 6500) / 1000;
    const turn = { model, reply: "```repl\n" + fields.code + "\n```" };
    events.push(call(time, replied, { ...place, ...turn, spent: usage(model, 5200, 0.85) }));
    const end = work(replied) + 0.3;
    const type = fields.output ? "execution_result" : "code_generated";
    events.push(event(end, type, { ...place, ...fields }));
    return end;
  };
  const eightAtOnce = (count, task) => (start) => {
    const slots = Array(8).fill(start);
    for (let index = 0; index < count; index++) {
      slots.sort((a, b) => a - b)[0] = task(slots[0], index) + 0.05;
    }
    return Math.max(...slots);
  };
  const ask = (time, index) => {
    const end = time + random.int(1500, 5000) / 1000;
    const prompt = `Name the topic of each ticket. Batch ${index + 1}`;
    const outcome = index === 20
      ? { error: "overloaded" }
      : { reply: JSON.stringify(TOPICS), spent: usage(SMALL, random.int(3000, 6000), 0.1) };
    events.push(call(time, end, { kind: "ask", model: SMALL, prompt, ...outcome }));
    return end;
  };
  const child = (time, index) => {
    const place = { run_id: `c${index}`, parent_run_id: ROOT.run_id, depth: 1 };
    const task = `Find the root cause behind the ${TOPICS[index % TOPICS.length]} tickets`;
    begin(time, place, SMALL, task, "context is a list of 212 dicts");
    const read = step(time, place, { step: 1, code: "print(context[:5])", output: "[{'id': 7}]" });
    const end = step(read, place, { step: 2, code: `FINAL("cause ${index + 1}")` });
    events.push(event(end, "final_result", { ...place, result: `cause ${index + 1}` }));
    events.push(event(end, "agent_end", place));
    return end;
  };

  begin(0.4, ROOT, BIG, query, "context is a list of 48,210 dicts");
  const steps = [{
    code:
      '# Only tickets from accounts that left matter.\nleft = [t for t in context if t["status"] == "cancelled"]\n' +
      'topics = await llm_map([t["body"] for t in left], "Name the topic of each ticket.")\n' +
      "print(len(left), Counter(topics).most_common(3))",
    output: "3184 [('billing', 912), ('sync', 640), ('login', 377)]",
    work: eightAtOnce(asks, ask),
  }, {
    code: "groups = by_topic(left, topics)",
    output: "NameError: name 'by_topic' is not defined",
    hasError: true,
  }, {
    code:
      "groups = defaultdict(list)\nfor ticket, topic in zip(left, topics):\n    groups[topic].append(ticket)\n" +
      'causes = await batch_llm_query(*[\n    llm_query(group, instruction=f"Find the root cause behind the {topic} tickets")\n' +
      "    for topic, group in groups.items()\n])\nprint(len(causes))",
    output: String(children),
    work: eightAtOnce(children, child),
  }, { code: "FINAL(summary)" }];
  const end = steps.reduce((time, fields, n) => step(time, ROOT, { step: n + 1, ...fields }), 0.4);
  const result = "1. Charged twice after a change of plan (912 accounts)\n" +
    "2. Offline edits lost on sync (640)\n3. Single sign-on loops back to the login page (377)";
  events.push(event(end, "final_result", { result }), event(end, "agent_end"));
  events.push(event(end, "run_end", { status: "answered", error: null }));
  return events.sort((a, b) => a.time.localeCompare(b.time));
}

/** The same run as a live view sees it, up to the moment when `done` children have ended. */
export function wideRunSoFar({ asks, children, done }) {
  const logged = wideRun({ asks, children });
  const { time: until } = logged.filter(({ event_type }) => event_type === "agent_end")[done - 1];
  const lastTurns = new Map();
  const live = logged.flatMap((line, key) => {
    if (line.event_type === "model_call") {
      if (line.kind === "turn") lastTurns.set(line.run_id, line);
      const named = { ...line, key: String(key) };
      return [{ ...named, event_type: "call_start", time: line.started, error: undefined }, named];
    }
    if (!line.step) return [line];
    return [{ ...line, event_type: "step_start", time: lastTurns.get(line.run_id).time }, line];
  });
  const bar = event(0, "progress", { time: until, label: "sub-calls", done, total: children });
  const soFar = live.filter(({ time }) => time <= until);
  return [...soFar.sort((a, b) => a.time.localeCompare(b.time)), bar];
}
