/**
 * Has an input file turned into text, when code first uses it.
 * @module
 */

import { z } from "zod";
import { fileWant } from "../gaps.ts";
import { defineOperation } from "./operation.ts";

export const convert = defineOperation({
  schema: z.object({ file: z.int().nonnegative() }),
  identity: ({ file }) => [`${file}`],
  async run(request, { run, agent, signal, warn }) {
    const { name, ...conversion } = await run.files.convert(request, signal);
    if ("missing" in conversion && conversion.missing) {
      run.gaps.open(agent.place.run_id, fileWant(name), { reason: conversion.missing });
    }
    if ("warning" in conversion && conversion.warning) {
      warn(`Note on ${name}: ${conversion.warning}. Its bytes are in /input/${name}.`);
    }
    return JSON.stringify(conversion);
  },
});
