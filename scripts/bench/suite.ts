/**
 * The benchmark's tables, as docs/measurements.md has them: who runs which workload.
 * @module
 */

import { settingsSchema } from "../../lib/config/settings.ts";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { perMinute, tokenBucket } from "./rate_limits.ts";
import { isOffline } from "../offline.ts";
import { type Contestant, engineAlone, fastRlm, OURS, throughCli } from "./contestants.ts";
import * as many from "./many_items.ts";
import { limitedMap } from "./rate_limit.ts";
import { bytesOf, type Column, COLUMNS, costOf, laterStepOf, shareOfBest } from "./table.ts";
import * as work from "./workloads.ts";

export interface Case {
  name: string;
  workload: work.Workload;
  contestants: Contestant[];
  idealSeconds?: number;
  /** The name of the same case at a tenth of the size. */
  base?: string;
}

export interface Section {
  name: string;
  title: string;
  columns: Column[];
  cases: Case[];
  /** It is mostly waiting, so it runs only when it is named. */
  isOptional?: boolean;
}

const IN_FLIGHT = settingsSchema.parse({}).max_concurrency;
const LATENCY_MS = 1000;

function ours(name: string, workload: work.Workload, contestant = fastRlm()): Case {
  const alone = workload.alone ? [engineAlone(workload.alone)] : [];
  return { name, workload, contestants: [contestant, ...alone] };
}

function slowChildren(count: number, inFlight: number): Case {
  const workload = work.children(count, { turns: 3, latencyMs: LATENCY_MS });
  const title = `${workload.title}, ${inFlight} at once`;
  const flags = ["--max-concurrency", `${inFlight}`];
  return {
    ...ours(`slow-children-${count}`, { ...workload, title }, fastRlm({ flags })),
    idealSeconds: 3 * count / inFlight * LATENCY_MS / 1000,
  };
}

export function suite(peers: Contestant[]): Section[] {
  function shared(name: string, workload: work.Workload): Case {
    const { needs } = workload.script;
    const able = peers.filter(({ dialect }) =>
      !dialect.skip?.includes(name) && (!needs || dialect[needs])
    );
    const one = ours(name, workload);
    return { ...one, contestants: [...one.contestants, ...able] };
  }
  const grown = (base: string, workload: work.Workload): Case => ({
    name: `${base}-x10`,
    workload,
    contestants: [fastRlm()],
    base,
  });
  const names = peers.map(({ name }) => name);
  const costs = [OURS, ...names].map(costOf);
  const sandboxed = peers.filter(({ dialect }) => !dialect.opensFiles).map(({ name }) => name);
  const ofBest = shareOfBest("÷ best", names);
  const uncached = fastRlm({ flags: ["--no-cache"] });
  const firstRun = { ...work.steps(1), title: "1 step, with no snapshot of Python yet" };

  return [{
    name: "data",
    title: "Big tables and logs",
    columns: [...costs, COLUMNS.engine, ofBest],
    cases: [
      shared("csv", work.groupSales(250)),
      shared("csv-large", work.groupSales(2500)),
      ours("csv-huge", work.groupSales(5000)),
      ours("csv-dressed", work.groupDressedSales(5000)),
      ours("parquet", work.groupParquet(5000)),
      shared("log", work.searchLog(300)),
      shared("log-large", work.searchLog(3000)),
      ours("folder", work.smallFiles(50_000)),
    ],
  }, {
    name: "harness",
    title: "The harness",
    columns: [...costs, ofBest, shareOfBest("÷ best sandboxed", sandboxed)],
    cases: [
      shared("step", work.steps(1)),
      shared("steps", work.steps(20)),
      shared("children-16", work.children(16)),
      shared("children-64", work.children(64)),
      shared("calls", work.plainCalls(256)),
      shared("text-10", work.countWord(10)),
      shared("text-100", work.countWord(100)),
      shared("text-500", work.countWord(500)),
      shared("jsonl", work.totalField(50)),
    ],
  }, {
    name: "growth",
    title: "At ten times the size",
    columns: [costOf(OURS), COLUMNS.timeGrowth, COLUMNS.memoryGrowth],
    cases: [
      grown("steps", work.steps(200)),
      grown("children-64", work.children(640)),
      grown("calls", work.plainCalls(2560)),
      grown("jsonl", work.totalField(500)),
    ],
  }, {
    name: "memory",
    title: "Slow models and large values",
    columns: [costOf(OURS), COLUMNS.ideal],
    cases: [
      slowChildren(16, IN_FLIGHT),
      slowChildren(64, 64),
      ours("hand-over", work.handOver(50)),
      ours("text-in-python", work.countWord(100, { inPython: true })),
      ours("pdf", work.pdf(500, 8), uncached),
      ours("workbook", work.workbook(100_000, 8), uncached),
      ours("first-run", firstRun, fastRlm({ isFirstRun: true })),
    ],
  }, {
    name: "many",
    title: "Many rows and documents",
    columns: [costOf(OURS), COLUMNS.ideal],
    cases: [
      ours("patterns", many.groupFreeText(1e6)),
      ours("save-csv", many.saveRows(1e6, "csv")),
      ours("save-parquet", many.saveRows(1e6, "parquet")),
      ours("save-xlsx", many.saveRows(1e5, "xlsx")),
      ours("classify", many.classify(1e6), uncached),
      {
        ...ours("extract", many.extractFrom(1000, LATENCY_MS), uncached),
        idealSeconds: 1000 / IN_FLIGHT * LATENCY_MS / 1000,
      },
    ],
  }, {
    name: "rate-limit",
    isOptional: true,
    title: "A map of 10,000 items against 60 requests a minute",
    columns: [costOf(OURS), COLUMNS.ideal, COLUMNS.refused],
    // Of the 101 requests, 60 can go at once. The other 41 wait a minute, or come one a second.
    cases: [{
      ...ours("window", limitedMap("Counted over the last minute", () => perMinute(60))),
      idealSeconds: 60 + Math.ceil(41 / IN_FLIGHT),
    }, {
      ...ours("bucket", limitedMap("Refilled steadily", () => tokenBucket(60))),
      idealSeconds: 41 + 1,
    }],
  }, {
    name: "requests",
    title: "Request sizes",
    columns: [OURS, ...names].map(bytesOf),
    cases: [
      shared("first-request", { ...work.steps(1), title: "The first request, less the query" }),
      shared("sub-call", { ...work.plainCalls(1), title: "A plain call, less its prompt" }),
    ],
  }, {
    name: "clis",
    title: "Through the real agent CLIs",
    columns: [COLUMNS.firstCall, laterStepOf("fresh"), laterStepOf("warm")],
    cases: (isOffline() ? Object.keys(CLI_SETUPS) as (keyof typeof CLI_SETUPS)[] : [])
      .map((cli) => ({
        name: cli,
        workload: { ...work.steps(4), title: `4 steps through ${cli}` },
        contestants: [false, true].map((warm) => throughCli(cli, { warm })),
      })),
  }];
}
