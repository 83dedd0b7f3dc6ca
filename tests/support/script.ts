// Writing a model's side of a run, and reading what it was sent.

export function repl(code) {
  return "```repl\n" + code + "\n```";
}

/** An `llm_ask` call, which has no RLM prompt. */
export function isPlain(request) {
  return request.system.length < 1000;
}

/** How many replies this agent has given so far. */
export function turnOf(request) {
  return request.messages.filter(({ role }) => role === "assistant").length;
}

/** The newest message: a step's output, or a plain call's prompt. */
export function lastText(request) {
  return request.messages.at(-1).text;
}

/** All the text that the model was sent. */
export function allText(request) {
  return [request.system, ...request.messages.map(({ text }) => text)].join("\n");
}

/** A script is a `respond` function, a list of answers and functions used in turn, or one answer. */
export function play(script, name) {
  const remaining = Array.isArray(script) ? [...script] : null;
  return (request, signal) => {
    const next = remaining ? remaining.shift() : script;
    if (next === undefined) {
      throw new Error(`The ${name} script has no reply to: ${lastText(request)}`);
    }
    return typeof next === "function" ? next(request, signal) : next;
  };
}

/** The `[id, item]` pairs of an `llm_map` call. */
export function itemsOf(request) {
  return [...lastText(request).matchAll(/^(\d{3})\|(.*)$/gm)].map(([, id, item]) => [id, item]);
}

/** A script that answers each item of an `llm_map` call with `judge(item)`. */
export function mapping(judge) {
  return (request) => itemsOf(request).map(([id, item]) => `${id}|${judge(item)}`).join("\n");
}
