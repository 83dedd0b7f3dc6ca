// Makes one plain call with two images to the agent that is named, in this process's environment.
import { settingsSchema } from "../../lib/config/settings.ts";
import { planAgent } from "../../lib/models/agents.ts";
import { createModel } from "../../lib/models/create.ts";
import { Reaper } from "../../lib/os/reaper.ts";

const [agent, base64] = Deno.args;
const notify = () => {};
await using reaper = new Reaper();
const plan = await planAgent(agent, settingsSchema.parse({}), notify);
await using model = await createModel(plan, { groups: reaper, folder: reaper.folder, notify });
await using chat = model.open({ system: "Answer.", role: "plain" });
const images = Array(2).fill({ mediaType: "image/png", base64 });
const history = [{ role: "user", text: "What is this?", images }];
const ask = () => chat.reply(history, new AbortController().signal);
console.log(model.takesImages ? (await ask()).text : "no images");
