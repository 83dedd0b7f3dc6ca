// An agent CLI in miniature: it sends its prompt to the loopback model and prints one JSON object.
import { parseArgs } from "node:util";

const text = { type: "string" };
const { url, model, system } =
  parseArgs({ options: { url: text, model: text, system: text } }).values;

const prompt = await new Response(Deno.stdin.readable).text();
const [unheaded, ...blocks] = prompt.split(/(?:^|\n\n)### (USER|ASSISTANT)\n/);
const messages = [{ role: "system", content: system }];
if (unheaded) messages.push({ role: "user", content: unheaded });
for (let at = 0; at < blocks.length; at += 2) {
  messages.push({ role: blocks[at].toLowerCase(), content: blocks[at + 1] });
}

const body = JSON.stringify({ model, messages });
const response = await fetch(`${url}/chat/completions`, { method: "POST", body });
const { choices, usage, error } = await response.json();
console.log(JSON.stringify(
  error
    ? { failed: true, status: response.status, reason: `${response.status} ${error.message}` }
    : { text: choices[0].message.content ?? "", finish: choices[0].finish_reason, usage },
));
