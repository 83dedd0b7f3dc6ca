/**
 * One cold Pyodide boot: the unit in which times compare across machines.
 * @module
 */

import { loadPyodide } from "pyodide";

console.log((await loadPyodide()).runPython("6 * 7"));
