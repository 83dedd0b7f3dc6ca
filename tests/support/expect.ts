// Assertions on a finished run. Each shows the run's stderr when it fails.
import assert from "node:assert/strict";

export function assertExit(run, code) {
  assert.equal(run.code, code, `Exit ${run.code}, not ${code}. Stderr:\n${run.stderr}`);
  assert.doesNotMatch(run.stderr, /^\s+at .*(file:|ext:)/m, `A stack trace:\n${run.stderr}`);
}

/** Stdout holds this answer and nothing else: a string as it is, anything else as JSON. */
export function assertAnswer(run, answer) {
  assertExit(run, 0);
  assertPrinted(run, answer);
}

function assertPrinted(run, answer) {
  if (typeof answer === "string") assert.equal(run.stdout, `${answer}\n`);
  else assert.deepEqual(run.json, answer);
}

/** The run gave this answer as a best effort, and stderr holds each fact. */
export function assertBestEffort(run, answer, ...facts) {
  assertExit(run, 3);
  assertPrinted(run, answer);
  assertMentions(run.stderr, "best effort", ...facts);
}

/** The user's mistake: nothing was spent, and stderr holds each fact. */
export function assertRefused(run, ...facts) {
  assertExit(run, 2);
  assert.equal(run.requests.length, 0);
  assertMentions(run.stderr, ...facts);
}

/** Each fact is a string or a pattern. */
export function assertMentions(text, ...facts) {
  for (const fact of facts) {
    const found = typeof fact === "string" ? text.includes(fact) : fact.test(text);
    assert.ok(found, `Expected ${fact} in:\n${text.slice(0, 4000)}`);
  }
}
