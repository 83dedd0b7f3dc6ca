// An ACP agent in miniature. It notes what it hears, and asks leave to run a tool before it replies.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
const toolCall = { toolCallId: "t", title: "ls", kind: "execute" };
const RESULTS = { initialize: { protocolVersion: 1 }, "session/new": { sessionId: "s" } };
let promptId;

console.log("A banner that is not JSON");
for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(`${process.env.NOTES}/heard`, `${line}\n`);
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") {
    promptId = id;
    update({ sessionUpdate: "tool_call", ...toolCall, status: "pending" });
    const options = ["allow_once", "reject_once"].map((kind) => ({
      kind,
      name: kind,
      optionId: kind,
    }));
    send({
      id: "ask",
      method: "session/request_permission",
      params: { sessionId: "s", toolCall, options },
    });
  } else if (id === "ask") {
    update({ sessionUpdate: "tool_call_update", toolCallId: "t", status: process.env.TOOL_STATUS });
    const content = { type: "text", text: '```repl\nFINAL("done")\n```' };
    update({ sessionUpdate: "agent_message_chunk", content });
    send({ id: promptId, result: { stopReason: "end_turn" } });
  } else if (id !== undefined) {
    send({ id, result: RESULTS[method] ?? {} });
  }
}
