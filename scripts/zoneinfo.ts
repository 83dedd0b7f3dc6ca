/**
 * Packs this machine's IANA time zones, which are in the public domain, as the `tzdata` package that
 * Python's `zoneinfo` falls back on. Run it after updating the system's own:
 *
 *     deno run -A scripts/zoneinfo.ts [/usr/share/zoneinfo]
 * @module
 */

import { dirname, join } from "node:path";
import { strToU8, zipSync } from "fflate";

const [source = "/usr/share/zoneinfo"] = Deno.args;
const index = Deno.readTextFileSync(join(source, "tzdata.zi"));
const version = index.match(/^# version (\S+)/)?.[1];
// A line is "Z NAME …" for a zone, and "L TARGET NAME" for another name of one.
const zones = Array.from(index.matchAll(/^(?:Z|L \S+) (\S+)/gm), ([, name]) => name!).sort();

const files: Record<string, Uint8Array> = {
  "tzdata/__init__.py": strToU8(`IANA_VERSION = "${version}"\n`),
  "tzdata/zones": strToU8(zones.join("\n")),
};
for (const zone of zones) {
  const path = `tzdata/zoneinfo/${zone}`;
  files[`${dirname(path)}/__init__.py`] = new Uint8Array();
  files[path] = Deno.readFileSync(join(source, zone));
}
const zip = zipSync(files, { level: 9, mtime: new Date(2000, 0) });
Deno.writeFileSync(new URL("../lib/repl/tzdata.zip", import.meta.url), zip);
console.log(`Packed ${zones.length} zones of release ${version}`);
