/**
 * `fast-rlm runs`: the runs that were made in this folder.
 * @module
 */

import { excerpt, listOf } from "../core/text.ts";
import { runsIn, shortId } from "../state/runs.ts";
import { alignColumns, shortCost } from "../views/format.ts";
import { inertJson, printable } from "../views/terminal.ts";
import { print } from "./output.ts";

const QUESTION_LENGTH = 60;
const INPUTS_LENGTH = 40;

export function runsCommand(json: boolean): void {
  const runs = runsIn(Deno.cwd()).map((run) => ({
    id: shortId(run.id),
    time: new Date(run.time).toISOString(),
    question: run.query ?? null,
    inputs: run.paths,
    status: run.isAnswered ? "answered" : run.status ?? "unfinished",
    cost: run.cost ?? null,
    cost_estimated: run.cost_estimated ?? false,
    log_file: run.logFile,
  }));
  if (json) return print(inertJson(JSON.stringify(runs, null, 2)));
  if (runs.length === 0) return print(`You have made no run in ${Deno.cwd()}`);
  const rows = runs.map((run) => [
    run.id,
    Temporal.Instant.from(run.time).toZonedDateTimeISO(Temporal.Now.timeZoneId()).toPlainDateTime()
      .toString({ smallestUnit: "minute" }).replace("T", " "),
    run.status,
    shortCost(run),
    excerpt(listOf(run.inputs), INPUTS_LENGTH),
    excerpt(run.question ?? "", QUESTION_LENGTH),
  ]);
  const heading = ["ID", "Time", "Status", "Cost", "Inputs", "Question"];
  print(
    printable(alignColumns([heading, ...rows], (column) => column === heading.indexOf("Cost"))),
  );
}
