// Shows the events of a file as a run's progress, with no sandbox for each of 500 children.
// Arguments: the file, then settings as JSON. On a terminal, it stays until Enter is pressed.
import { settingsSchema } from "../../lib/config/settings.ts";
import { openProgress } from "../../lib/views/progress.ts";

const [file, settings = "{}"] = Deno.args;
const events = Deno.readTextFileSync(file).trimEnd().split("\n").map((line) => JSON.parse(line));
const shift = Date.now() - Date.parse(events.at(-1).time);
const recent = (time) => time && new Date(Date.parse(time) + shift).toISOString();

using progress = await openProgress(settingsSchema.parse(JSON.parse(settings)));
for (const event of events) {
  progress.observe({ ...event, time: recent(event.time), started: recent(event.started) });
}
if (Deno.stdin.isTerminal()) await Deno.stdin.read(new Uint8Array(1));
