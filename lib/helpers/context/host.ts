/**
 * Has an input file turned into text, when code first uses it.
 * @module
 */

import { z } from "zod";
import { FILE_CHANGED } from "../../core/input.ts";
import { fileWant } from "../../core/gaps.ts";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import type { HelperSetup } from "../setup.ts";

export default function operations({ catalog }: HelperSetup): Operations {
  const convert = defineOperation({
    schema: z.object({ file: z.int().nonnegative() }),
    async run({ file }, { run, agent, warn }) {
      const name = catalog.nameOf(file);
      const converted = await catalog.convert(file);
      const conversion = catalog.hasChanged(file) ? { problem: FILE_CHANGED } : converted;
      if ("missing" in conversion && conversion.missing) {
        run.gaps.open(agent.place.run_id, fileWant(name), { reason: conversion.missing });
      }
      if ("warning" in conversion && conversion.warning) {
        warn(`Note on ${name}: ${conversion.warning}. Its bytes are in /input/${name}.`);
      }
      return JSON.stringify(conversion);
    },
  });
  const prepare = defineOperation({
    schema: z.object({ files: z.array(z.int().nonnegative()) }),
    run: ({ files }) => catalog.contents.of(files, []).then(() => "null"),
  });
  return { convert, prepare };
}
