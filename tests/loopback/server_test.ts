// The real CLIs check the streamed forms. These are the plain ones, and Code Assist.
import assert from "node:assert/strict";
import { Loopback } from "../support/loopback.ts";

const HISTORY = [{ role: "user", content: "a" }, { role: "assistant", content: "b" }];
const GEMINI = {
  systemInstruction: { parts: [{ text: "s" }] },
  contents: [{ role: "user", parts: [{ text: "a" }] }, { role: "model", parts: [{ text: "b" }] }],
  tools: [{ functionDeclarations: [{ name: "t" }] }],
};
const CANDIDATES = {
  candidates: [{ content: { parts: [{ text: "hi" }] }, finishReason: "MAX_TOKENS" }],
};

const EXCHANGES = {
  anthropic: {
    path: "/v1/messages?beta=true",
    sent: { model: "m", system: [{ text: "s" }], messages: HISTORY, tools: [{ name: "t" }] },
    got: { content: [{ text: "hi" }], stop_reason: "max_tokens" },
  },
  responses: {
    path: "/v1/responses",
    sent: {
      model: "m",
      instructions: "s",
      input: [
        { type: "additional_tools", tools: [{ type: "namespace", tools: [{ name: "t" }] }] },
        ...HISTORY,
      ],
    },
    got: { output: [{ content: [{ text: "hi" }] }], status: "incomplete" },
  },
  chat: {
    path: "/v1/chat/completions",
    sent: {
      model: "m",
      messages: [{ role: "system", content: "s" }, ...HISTORY],
      tools: [{ function: { name: "t" } }],
    },
    got: { choices: [{ message: { content: "hi" }, finish_reason: "length" }] },
  },
  gemini: { path: "/v1beta/models/m:generateContent", sent: GEMINI, got: CANDIDATES },
  "code-assist": {
    path: "/v1internal:generateContent",
    sent: { model: "m", request: GEMINI },
    got: { response: CANDIDATES },
  },
};

for (const [protocol, { path, sent, got }] of Object.entries(EXCHANGES)) {
  Deno.test(`a plain ${protocol} request is recorded in the common shape, and answered`, async () => {
    await using loopback = await Loopback.start(() => ({ text: "hi", truncated: true }));
    const response = await fetch(loopback.url + path, {
      method: "POST",
      body: JSON.stringify(sent),
    });
    assert.partialDeepStrictEqual(await response.json(), got);
    const messages = [{ role: "user", text: "a" }, { role: "assistant", text: "b" }];
    assert.partialDeepStrictEqual(loopback.requests, [{
      protocol,
      model: "m",
      system: "s",
      messages,
      tools: ["t"],
    }]);
  });
}
