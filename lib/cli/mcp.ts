/**
 * `fast-rlm mcp`: serves runs to other agents over stdio, as the one tool `rlm_query`.
 * @module
 */

import { once } from "node:events";
import { realpathSync } from "node:fs";
import { stdin } from "node:process";
import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import manifest from "../../deno.json" with { type: "json" };
import { hasTools, type Settings } from "../config/settings.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { describeCoverage } from "../core/coverage.ts";
import { findingsOf, type RunEvent } from "../core/events.ts";
import { displayJson, parseExactly } from "../core/json.ts";
import { paragraphs } from "../core/prompts.ts";
import { describeFiles } from "../core/output.ts";
import { listSources } from "../core/sources.ts";
import type { RunRequest } from "../run/launch.ts";
import { planRun } from "../run/plan.ts";
import { followUpOf } from "../run/earlier.ts";
import { findRun, shortId } from "../state/runs.ts";
import { remarksOn } from "../views/format.ts";
import { narrator } from "../views/progress.ts";
import { say } from "../views/terminal.ts";
import { continuation } from "./continuation.ts";
import { UnfinishedRuns } from "./mcp_runs.ts";

/** Clients take silence for a hang, and one model call can take minutes. */
const HEARTBEAT_MS = 10_000;

const inputSchema = z.object({
  query: z.string().min(1).describe("The question or task, in full: the run sees nothing else"),
  inputs: z.array(z.string()).optional().describe("Files, folders or globs to ask about"),
  output_schema: z.record(z.string(), z.unknown()).optional().describe("JSON Schema of the answer"),
  follow_up: z.string().optional().describe(
    "The run_id of an earlier call. This one gets its answer, its variables and, if none are given, its inputs",
  ),
});

export async function mcpCommand(settings: Settings, folders?: string[]): Promise<void> {
  const within = (folders ?? ["."]).map(realFolder);
  // Desktop clients start a server in that folder, which nobody chose for logs or as a root.
  if (Deno.cwd() === "/") {
    if (!folders) {
      throw new UsageError(
        "The server was started in /, which would open the whole disk. Add --root FOLDER",
      );
    }
    Deno.chdir(within[0]!);
  }
  // A mistake in the settings should show now, not at the first call.
  await planRun({ settings, cwd: Deno.cwd() }, say);
  const running = new Set<Promise<unknown>>();
  const unfinished = new UnfinishedRuns();
  const description = "Answers a question about files that are too large to read: logs, a " +
    `repository, documents, a database. Reads only under ${within.join(", ")}. If a call ` +
    "times out, repeat it unchanged: it goes on from where it was.";
  // A run adds only its own log and files. A client such as `codex exec` refuses any other tool.
  const annotations = { readOnlyHint: !hasTools(settings), openWorldHint: true };

  const connection = serveStdio(() => {
    const server = new McpServer({ name: "fast-rlm", version: manifest.version });
    server.registerTool(
      "rlm_query",
      { description, inputSchema, annotations },
      (input, context) => {
        const call = answer(input, context, { settings, within, unfinished });
        running.add(call);
        return call.finally(() => running.delete(call));
      },
    );
    return server;
  });
  await once(stdin, "end");
  await connection.close();
  unfinished.stopAll();
  await Promise.allSettled(running);
}

async function answer(
  { query, inputs = [], output_schema, follow_up }: z.output<typeof inputSchema>,
  context: ServerContext,
  { settings, within, unfinished }: {
    settings: Settings;
    within: string[];
    unfinished: UnfinishedRuns;
  },
): Promise<CallToolResult> {
  using progress = progressOf(context, settings);
  const { outcome, runId } = await unfinished.ask({
    query,
    ...follow_up ? earlierRun(follow_up, inputs, within) : { paths: inputs },
    // The settings are the server's, so the record needs none.
    sources: [],
    isAside: true,
    within,
    cwd: Deno.cwd(),
    settings: { ...settings, output_schema: output_schema ?? settings.output_schema },
    observe: progress.observe,
    signal: context.mcpReq.signal,
  });
  const { status, answer, error, log_file } = outcome;
  const run_id = settings.follow_ups ? runId && shortId(runId) : undefined;
  const text = status === "answered" ? displayJson(answer!) : paragraphs(
    error,
    answer !== null && `Best effort, not a whole answer: ${displayJson(answer)}`,
    runId && `For the user: ${continuation(outcome, { id: runId, settings, json: false })}`,
  );
  // Some clients show their model only the text, and others only the structured result.
  const remarks = paragraphs(
    ...remarksOn(outcome),
    listSources(outcome.sources),
    answer !== null && outcome.coverage && describeCoverage(outcome.coverage),
    describeFiles(outcome.files).join("\n"),
    run_id && `To ask more of this run, pass follow_up: "${run_id}"`,
  );
  const results = parseExactly(answer ?? "null");
  return {
    content: [text, remarks].filter(Boolean).map((text) => ({ type: "text", text })),
    structuredContent: { status, results, error, log_file, run_id, ...findingsOf(outcome) },
    isError: status !== "answered",
  };
}

/**
 * Takes only a run that kept to this server's folders: any other's variables may hold data from
 * outside.
 */
function earlierRun(
  id: string,
  paths: string[],
  within: string[],
): Pick<RunRequest, "paths" | "after"> {
  const run = findRun(Deno.cwd(), id);
  if (run.within?.every((folder) => within.includes(folder))) {
    return followUpOf({ ...run, sources: [] }, { paths, sources: [] });
  }
  throw new UsageError(
    `The run ${id} was not made by a server of these folders. Ask without follow_up`,
  );
}

function progressOf(
  { mcpReq: { _meta, notify } }: ServerContext,
  settings: Settings,
): { observe(event: RunEvent): void } & Disposable {
  const progressToken = _meta?.progressToken;
  const narrate = narrator(settings);
  let progress = 0;
  const send = (message?: string): void => {
    if (progressToken === undefined || !message) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has gone needs no progress.
    notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const heartbeat = setInterval(() => send("Working"), HEARTBEAT_MS);
  return {
    observe: (event) => send(narrate(event)),
    [Symbol.dispose]: () => clearInterval(heartbeat),
  };
}

function realFolder(folder: string): string {
  try {
    return realpathSync(folder);
  } catch (cause) {
    throw new UsageError(`Cannot serve the folder ${folder}: ${messageOf(cause)}`, { cause });
  }
}
