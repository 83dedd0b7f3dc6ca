/**
 * The thread that draws a Vega-Lite spec as SVG. Vega logs most of its errors and goes on to draw an empty chart,
 * so here they are collected and thrown.
 * @module
 */

import * as vega from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import { messageOf } from "../../core/errors.ts";
import { connect, parentPort } from "../../os/threads.ts";

interface Drawing {
  svg: string;
  /** Why the picture may not show what was meant. */
  warnings: string[];
}

const MAX_SVG_LENGTH = 20_000_000;
const MAX_WARNINGS = 5;
const NOTHING_LOADS = "a spec can name no file or URL. Give the rows in data.values";
/** A spec's own `config` wins. */
const STYLE = {
  padding: 12,
  view: { continuousWidth: 420, continuousHeight: 240, step: 32, stroke: null },
  axis: { labelFontSize: 12, titleFontSize: 12, labelLimit: 260, gridColor: "#e6e6e6" },
  legend: { labelFontSize: 12, titleFontSize: 12, labelLimit: 260 },
  title: { fontSize: 15, anchor: "start" },
} as const;

/** What Vega says of a spec that would zoom or pan in a browser. Its picture is right. */
const NO_WINDOW = /^Can not resolve event source/;
/** A colour or a style that would make the picture's reader fetch something. */
const OUTSIDE_STYLE = /<[^<>]* (?!aria-)[\w-]+="[^"]*(?:\\|url\((?!#)|image-set\()/i;
/** Control characters, which XML cannot hold, and direction marks, which would reorder a label. */
const UNFIT_CHARACTER = /[^\P{Cc}\t\n]|[\ufffe\uffff\u202a-\u202e\u2066-\u2069]/gu;

export async function draw(spec: string): Promise<Drawing> {
  const [errors, warnings] = [new Set<string>(), new Set<string>()];
  const logger = vega.logger(vega.Warn, undefined, (_method, level, parts) => {
    const text = [...parts].map(messageOf).join(" ");
    if (!NO_WINDOW.test(text)) (level === "ERROR" ? errors : warnings).add(text);
  });
  const refuse = (): Promise<never> => {
    errors.add(NOTHING_LOADS);
    return Promise.reject(new Error(NOTHING_LOADS));
  };
  // Vega crashes if a link is refused, so it gets an empty one, and the error is thrown later.
  const sanitize = (): Promise<{ href: string }> => refuse().catch(() => ({ href: "" }));
  const loader = { load: refuse, sanitize, http: refuse, file: refuse };

  // There is no page whose width a chart could take.
  const parsed = JSON.parse(
    spec,
    (key, value) =>
      value === "container" && (key === "width" || key === "height") ? undefined : value,
  );
  const view = new vega.View(runtimeOf(parsed, logger), { renderer: "none", loader, logger });
  const svg = await view.toSVG();

  if (OUTSIDE_STYLE.test(svg)) errors.add(NOTHING_LOADS);
  if (svg.length > MAX_SVG_LENGTH) errors.add("it has too many marks. Aggregate the rows first");
  if (errors.size > 0) throw new Error([...errors][0]);
  if (!hasMarks(svg)) {
    throw new Error("it would be empty. Check the data, and each field's name and type");
  }
  if (/aria-label="[^"]*: undefined/.test(svg) && !spec.includes("undefined")) {
    warnings.add("Some rows lack a field that the spec names, and are drawn as 'undefined'.");
  }
  return {
    svg: svg.toWellFormed().replace(UNFIT_CHARACTER, "\ufffd"),
    warnings: [...warnings].slice(0, MAX_WARNINGS),
  };
}

/** Vega-Lite does not check a spec, and fails on a wrong name in words that do not say so. */
function runtimeOf(spec: TopLevelSpec, logger: vega.LoggerInterface): vega.Runtime {
  try {
    return vega.parse(compile(spec, { config: STYLE, logger }).spec);
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new Error(
      `it is not valid Vega-Lite (${cause.message}). Check its marks, such as bar, line, point, ` +
        "area, rect or arc, and its encodings",
      { cause },
    );
  }
}

function hasMarks(svg: string): boolean {
  return /<g class="[^"]*role-mark[^"]*"[^>]*(?<!\/)><(?!\/)/.test(svg);
}

connect(parentPort(), { draw });
