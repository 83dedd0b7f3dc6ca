/**
 * Keeps text from data and models out of the terminal's control.
 * @module
 */

/** Replaces each control character but newline and tab with a visible one. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]/gu, (control) => {
    const code = control.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** Writes a line to stderr. */
export function say(text: string): void {
  console.error(printable(text));
}

/** Whether a stream is a terminal that has a size and can move its cursor. */
export function canRedraw(stream: { isTerminal(): boolean }): boolean {
  return stream.isTerminal() && Deno.env.get("TERM") !== "dumb" && Deno.consoleSize().columns > 0;
}
