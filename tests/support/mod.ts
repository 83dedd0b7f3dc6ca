export { hang } from "./loopback.ts";
export * from "./expect.ts";
export * from "./fast_rlm.ts";
export * from "./offline.ts";
export * from "./script.ts";
export { scripted } from "./scripted_agent.ts";
