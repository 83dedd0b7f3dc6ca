/**
 * The benchmark's cases: who runs which workload, and the target that fast-rlm is held to.
 * @module
 */

import { settingsSchema } from "../../lib/config/settings.ts";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { isOffline } from "../offline.ts";
import { type Contestant, fastRlm, FIRST_RUNS, throughCli } from "./contestants.ts";
import { type Column, COLUMNS } from "./table.ts";
import * as work from "./workloads.ts";

export interface Case {
  name: string;
  workload: work.Workload;
  contestants: Contestant[];
  target?: string;
  /** The model's own time, with as many calls in flight as are allowed. */
  idealSeconds?: number;
}

export interface Section {
  name: string;
  title: string;
  /** Beside wall time, CPU and memory. */
  columns: Column[];
  cases: Case[];
}

const IN_FLIGHT = settingsSchema.parse({}).max_concurrency;
const LATENCY_MS = 1000;

export function suite(scale: number, peers: Contestant[]): Section[] {
  const all = [fastRlm(), ...peers];
  const shared = (name: string, workload: work.Workload, target?: string): Case => ({
    name,
    workload,
    contestants: all.filter(({ dialect }) => !dialect.skip?.includes(name)),
    target: scale === 1 ? target : undefined,
  });
  const ours = (...args: Parameters<typeof shared>): Case => ({
    ...shared(...args),
    contestants: [fastRlm()],
  });
  const slow = (name: string, workload: work.Workload, calls: number): Case => ({
    ...shared(name, workload),
    idealSeconds: Math.ceil(calls / IN_FLIGHT) * LATENCY_MS / 1000,
  });
  const slowChildren = work.children(16 * scale, { turns: 3, latencyMs: LATENCY_MS });

  return [{
    name: "harness",
    title: "Against an instant model",
    columns: [COLUMNS.boots, COLUMNS.target],
    cases: [
      shared("step", work.steps(scale), "0.21 boots, 270 MB"),
      shared("steps", work.steps(20 * scale), "0.21 boots, 270 MB"),
      shared("children-16", work.children(16 * scale), "0.4 boots, 470 MB"),
      shared("children-64", work.children(64 * scale), "0.7 boots, 700 MB"),
      shared("children-256", work.children(256 * scale), "2 boots, 700 MB"),
      shared("calls", work.plainCalls(256 * scale), "0.35 boots, 300 MB"),
      shared("text-10", work.search(10 * scale), "0.21 boots, 300 MB"),
      shared("text-100", work.search(100 * scale), "0.37 boots, 480 MB"),
      shared("text-500", work.search(500 * scale), "0.92 boots, 1,300 MB"),
      shared("jsonl", work.totalField(50 * scale), "0.75 boots, 450 MB"),
      { ...ours("first-run", work.steps(1), "1.3 boots"), contestants: FIRST_RUNS },
    ],
  }, {
    name: "requests",
    title: "Request sizes",
    columns: [COLUMNS.firstRequest, COLUMNS.subCall, COLUMNS.target],
    cases: [
      shared("first-request", work.steps(1), "5,000 B"),
      shared("sub-call", work.plainCalls(1), "100 B"),
    ],
  }, {
    name: "slow",
    title: "Against a model that takes 1 s",
    columns: [COLUMNS.ideal],
    cases: [
      slow("slow-calls", work.plainCalls(32 * scale, LATENCY_MS), 32 * scale),
      slow("slow-children", slowChildren, 16 * 3 * scale),
    ],
  }, {
    name: "inputs",
    title: "Large inputs",
    columns: [COLUMNS.firstCall, COLUMNS.target],
    cases: [
      ours("log", work.streamedLog(3 * scale), "3 × native, 450 MB"),
      ours("folder", work.smallFiles(50_000 * scale), "5 × native, first call in 2 s"),
      ...[1, 8].map((readers) => ours("pdf", work.pdf(500 * scale, readers))),
      ...[1, 8].map((readers) => ours("workbook", work.workbook(100_000 * scale, readers))),
    ],
  }, {
    name: "clis",
    title: "Through the real agent CLIs",
    columns: [COLUMNS.firstCall, COLUMNS.laterStep, COLUMNS.subCall],
    cases: (isOffline() ? Object.keys(CLI_SETUPS) as (keyof typeof CLI_SETUPS)[] : [])
      .flatMap((cli) => {
        const contestants = [false, true].map((warm) => throughCli(cli, { warm }));
        return [
          { name: `${cli}-steps`, workload: work.steps(8 * scale), contestants },
          { name: `${cli}-calls`, workload: work.plainCalls(64 * scale), contestants },
        ];
      }),
  }];
}
