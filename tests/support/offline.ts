// Real agent CLIs call their vendors as they start, so they run only where that can reach nothing.

const isOffline = Deno.networkInterfaces().every(({ address }) => /^(127\.|::1$)/.test(address));
const REASON = "needs a loopback-only network, which `deno task test` makes on Linux";

/** `Deno.test` for a test that launches a real CLI. Elsewhere it is skipped, or fails in CI. */
export function offlineTest(name, fn) {
  if (isOffline) return Deno.test(name, fn);
  Deno.test(`${name} (${REASON})`, { ignore: Deno.env.get("CI") !== "true" }, () => {
    throw new Error(`This test ${REASON}`);
  });
}
