/**
 * The `rlm` Python package. Importing it as text puts it in the module graph, and so in a binary.
 * @module
 */

import calls from "../python/calls.py" with { type: "text" };
import channel from "../python/channel.py" with { type: "text" };
import chart from "../python/chart.py" with { type: "text" };
import cite from "../python/cite.py" with { type: "text" };
import deferred from "../python/deferred.py" with { type: "text" };
import definitions from "../python/definitions.py" with { type: "text" };
import files from "../python/files.py" with { type: "text" };
import handover from "../python/handover.py" with { type: "text" };
import history from "../python/history.py" with { type: "text" };
import inputs from "../python/inputs.py" with { type: "text" };
import look from "../python/look.py" with { type: "text" };
import look_files from "../python/look_files.py" with { type: "text" };
import look_tables from "../python/look_tables.py" with { type: "text" };
import look_words from "../python/look_words.py" with { type: "text" };
import loop from "../python/loop.py" with { type: "text" };
import markup from "../python/markup.py" with { type: "text" };
import mcp from "../python/mcp.py" with { type: "text" };
import output from "../python/output.py" with { type: "text" };
import patterns from "../python/patterns.py" with { type: "text" };
import prepare from "../python/prepare.py" with { type: "text" };
import reach from "../python/reach.py" with { type: "text" };
import readers from "../python/readers.py" with { type: "text" };
import repl from "../python/repl.py" with { type: "text" };
import sampling from "../python/sampling.py" with { type: "text" };
import search from "../python/search.py" with { type: "text" };
import session from "../python/session.py" with { type: "text" };
import sql from "../python/sql.py" with { type: "text" };
import step from "../python/step.py" with { type: "text" };
import tools from "../python/tools.py" with { type: "text" };
import trouble from "../python/trouble.py" with { type: "text" };
import values from "../python/values.py" with { type: "text" };
import web from "../python/web.py" with { type: "text" };

export const PYTHON_MODULES: Record<string, string> = {
  calls,
  channel,
  chart,
  cite,
  deferred,
  definitions,
  files,
  handover,
  history,
  inputs,
  look,
  look_files,
  look_tables,
  look_words,
  loop,
  markup,
  mcp,
  output,
  patterns,
  prepare,
  reach,
  readers,
  repl,
  sampling,
  search,
  session,
  sql,
  step,
  tools,
  trouble,
  values,
  web,
};
