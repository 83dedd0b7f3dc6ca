/**
 * The top of the page: the question, the input, whether the answer is whole, and the cost.
 * @module
 */

import { basename } from "node:path";
import { describeCoverage } from "../../core/coverage.ts";
import { countOf, excerpt, formatCount, listOf } from "../../core/text.ts";
import { parseFingerprint } from "../../os/fingerprint.ts";
import { formatDuration, formatSize, joinFacts, longCost } from "../format.ts";
import { stateOf } from "../outline.ts";
import type { RunRecord } from "../record.ts";
import { html, type Markup } from "./markup.ts";

/** Four lines on a phone. */
const TITLE_LENGTH = 140;
const SHORTEST_REST = 40;
const NAMES_SHOWN = 3;
const NAME_LENGTH = 60;

export function headerOf(run: RunRecord, logName: string): Markup {
  const [title, rest] = splitQuestion(run.query.trim());
  const began = run.began && new Date(run.began).toISOString().replace(/T(.{5}).*/, " $1 UTC");
  const { total, elapsed } = run;
  const cost = [longCost(total), countOf(total.calls, "call"), formatDuration(elapsed)];
  const [style, verdict] = verdictOf(run);
  // deno-fmt-ignore
  return html`<header>
    <p class="note"><strong class="status ${style}">${verdict}</strong> ${joinFacts(["fast-rlm", began])}</p>
    <h1 dir="auto">${title || logName}${rest && "…"}</h1>
    ${rest && html`<details class="rest"><summary>The rest of the question</summary><div dir="auto">${rest}</div></details>`}
    <dl class="facts"><dt>Input</dt><dd>${inputOf(run)}</dd>${run.coverage && html`<dt>Read</dt><dd>${describeCoverage(run.coverage)}</dd>`}<dt>Cost</dt><dd>${joinFacts(cost)}</dd></dl>
  </header>`;
}

function splitQuestion(query: string): [title: string, rest: string] {
  if (query.length <= TITLE_LENGTH + SHORTEST_REST) return [query, ""];
  const space = query.slice(0, TITLE_LENGTH).search(/\s\S*$/);
  const end = space > TITLE_LENGTH / 2 ? space : TITLE_LENGTH;
  return [query.slice(0, end).toWellFormed(), query.slice(end).trimStart().toWellFormed()];
}

function verdictOf(run: RunRecord): [style: string, text: string] {
  const { status, answer, gaps, recordsGaps, calls } = run;
  if (answer === undefined) return [status === "failed" ? status : "", `No answer: ${status}`];
  if (status !== "answered") return ["", "Not whole: a best effort"];
  if (gaps.length > 0) return ["", "Answered, with gaps"];
  if (recordsGaps) return [status, "Whole answer"];
  // An older log does not say what its answer lacks.
  const lost = calls.filter((call) => call.kind !== "tool" && stateOf(call) === "failed").length;
  if (lost === 0) return [status, "Answered"];
  return ["", `May not be whole: ${countOf(lost, "failed call")}`];
}

function inputOf({ recipe }: RunRecord): unknown {
  if (!recipe) return "not on record";
  const { paths, value, stdin, fingerprints = {} } = recipe;
  if (value !== undefined) return `a value of ${formatCount(value.length)} characters, as JSON`;
  // Folders above the input say nothing to a colleague, and may be private.
  const names = paths.map((path) =>
    excerpt(
      path === "." ? basename(recipe.cwd) : path.startsWith("/") ? basename(path) : path,
      NAME_LENGTH,
    )
  );
  if (stdin && !names.includes("-")) names.push("stdin");
  if (names.length === 0) return "none but the question";
  const sizes = Object.values(fingerprints).flatMap((text) => parseFingerprint(text).size ?? []);
  const facts = joinFacts([
    sizes.length > 1 && countOf(sizes.length, "file"),
    sizes.length > 0 && formatSize(sizes.reduce((sum, size) => sum + size)),
  ], ", ");
  return html`<bdi>${listOf(names, NAMES_SHOWN)}</bdi>${facts && ` (${facts})`}`;
}
