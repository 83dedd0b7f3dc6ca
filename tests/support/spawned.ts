// The processes that this test file has started. Other files may share its process, but not this list.
const running = new Set();
const { spawn } = Deno.Command.prototype;

Deno.Command.prototype.spawn = function () {
  const child = spawn.call(this);
  running.add(child.pid);
  child.status.then(() => running.delete(child.pid));
  return child;
};

export function runningPids() {
  return [...running];
}
