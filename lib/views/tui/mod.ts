/**
 * `fast-rlm log --tui`: takes over the terminal to walk a run's tree, and gives it back as it was.
 * @module
 */

import process from "node:process";
import { emitKeypressEvents, type Key } from "node:readline";
import { UsageError } from "../../core/errors.ts";
import { agentItem } from "../outline.ts";
import type { RunRecord } from "../record.ts";
import { canRedraw } from "../terminal.ts";
import { Browser } from "./browser.ts";
import { Frame } from "./frame.ts";

/** The second screen, with no cursor and no wrapping of lines. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const LEAP = 10;

export async function browse(run: RunRecord): Promise<void> {
  if (!Deno.stdin.isTerminal() || !canRedraw(Deno.stdout)) {
    throw new UsageError("--tui needs a terminal; use --stats, or --html with a file's name");
  }
  const [first, ...others] = run.roots.map(agentItem);
  if (!first) throw new UsageError("The run ended before any agent started; --stats says why");
  const browser = new Browser([first, ...others]);
  const frame = new Frame(run, browser);
  const { stdin, stdout } = process;
  const closed = Promise.withResolvers<void>();
  const quit = (): void => closed.resolve();
  const actions = keyActions(browser, frame, quit);
  const draw = (): void => {
    const lines = frame.draw(Deno.consoleSize());
    stdout.write(lines.map((line, row) => `\x1b[${row + 1}H\x1b[2K${line}`).join(""));
  };

  using cleanup = new DisposableStack();
  const onSignal = (signal: Deno.Signal, handler: () => void): void => {
    Deno.addSignalListener(signal, handler);
    cleanup.defer(() => Deno.removeSignalListener(signal, handler));
  };
  for (const signal of SIGNALS) onSignal(signal, quit);
  onSignal("SIGWINCH", draw);
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  cleanup.defer(() => stdin.removeAllListeners("keypress").setRawMode(false).pause());
  stdout.write(ENTER);
  cleanup.defer(() => stdout.write(LEAVE));
  stdin.on("end", quit).on("keypress", (_, { name, ctrl, shift }: Key) => {
    actions[`${ctrl ? "ctrl-" : shift ? "shift-" : ""}${name}`]?.();
    draw();
  });
  draw();
  await closed.promise;
}

function keyActions(browser: Browser, frame: Frame, quit: () => void): Record<string, () => void> {
  const bindings: [string[], () => void][] = [
    [["down", "j"], () => browser.move(1)],
    [["up", "k"], () => browser.move(-1)],
    [["shift-down", "shift-j"], () => browser.move(LEAP)],
    [["shift-up", "shift-k"], () => browser.move(-LEAP)],
    [["home", "g"], () => browser.move(-Infinity)],
    [["end", "shift-g"], () => browser.move(Infinity)],
    [["right", "l", "return"], () => browser.inwards()],
    [["left", "h"], () => browser.outwards()],
    [["space", "pagedown"], () => browser.scroll += frame.page],
    [["b", "pageup"], () => browser.scroll -= frame.page],
    [["e"], () => browser.nextFailure()],
    [["q", "escape", "ctrl-c"], quit],
  ];
  return Object.fromEntries(bindings.flatMap(([keys, action]) => keys.map((key) => [key, action])));
}
