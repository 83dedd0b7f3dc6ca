import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { assertExit, assertRefused, fastRlm, writeFiles } from "../support/mod.ts";

Deno.test("the skill meets the specification, and comes and goes with nothing else touched", async () => {
  const { home, stdout: text } = await fastRlm(["skill", "show"]);
  const { name, description, compatibility, metadata, ...others } = parse(text.split("---\n")[1]);
  assert.deepEqual([name, others], ["fast-rlm", {}]);
  assert.ok(description.length <= 1024 && compatibility.length <= 500 && metadata);

  const skill = (action) => fastRlm(["skill", action], { env: { HOME: home } });
  const folders = [".claude", ".agents"].map((folder) => join(home, folder, "skills"));
  for (const _ of ["new", "again"]) assertExit(await skill("install"), 0);
  for (const at of folders) assert.equal(readFileSync(join(at, name, "SKILL.md"), "utf8"), text);
  writeFiles(folders[0], { "fast-rlm/notes.md": "mine" });
  assertExit(await skill("remove"), 0);
  const left = folders.map((folder) => readdirSync(folder, { recursive: true }));
  assert.deepEqual(left, [["fast-rlm", "fast-rlm/notes.md"], []]);

  writeFiles(folders[1], { "fast-rlm/SKILL.md": "my own" });
  for (const action of ["install", "remove"]) assertRefused(await skill(action), "not written by");
});
