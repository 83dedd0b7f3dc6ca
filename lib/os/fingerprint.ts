/**
 * Tells whether a file still holds the bytes that it had when it was selected. One that has only
 * grown, as a log does, still holds them.
 * @module
 */

import { getBuiltinModule } from "node:process";

export interface Fingerprint {
  size: number;
  mtimeMs: number;
  /** A hash of the first `size` bytes. Without one, any write counts as a change. */
  digest?: string;
}

/** Starts a digest that was taken from samples. */
const SAMPLED = "~";
const SAMPLES = 16;
const SAMPLE_BYTES = 4096;

/** Beyond these limits, hashing every byte would delay the start. */
const MAX_HASHED = { files: 2000, bytes: 16 * 2 ** 20 };
/** Of a larger input, the newest files are sampled, since those are the ones that grow. */
const MAX_SAMPLED = 200;

export function addDigests<File extends Fingerprint & { path: string }>(files: File[]): File[] {
  const whole = files.length <= MAX_HASHED.files &&
    files.reduce((sum, { size }) => sum + size, 0) <= MAX_HASHED.bytes;
  const chosen = whole
    ? files
    : files.toSorted((a, b) => b.mtimeMs - a.mtimeMs).slice(0, MAX_SAMPLED);
  for (const file of chosen) {
    try {
      using opened = Deno.openSync(file.path);
      file.digest = digestOfFile(opened, file.size, { whole });
    } catch {
      // The run reports a file that cannot be read when its code uses it.
    }
  }
  return files;
}

export function formatFingerprint({ size, mtimeMs, digest }: Fingerprint): string {
  return `${size}@${mtimeMs}${digest ? `#${digest}` : ""}`;
}

/** A format 1 log has either the digest, or the size and the time. */
export function parseFingerprint(text: string): Partial<Fingerprint> {
  const [, size, mtimeMs, digest] = text.match(/^(\d+)@([^#]+)(?:#(.+))?$/) ?? [];
  return size ? { size: +size, mtimeMs: +mtimeMs!, digest } : { mtimeMs: NaN, digest: text };
}

/** Unlike `isUnchanged`, it counts growth as a change. */
export function hasSameContent(now: Fingerprint, then: Partial<Fingerprint>): boolean {
  const isProven = now.digest?.startsWith(SAMPLED) === false && now.digest === then.digest;
  return now.size === then.size && !isRewritten(now, then) &&
    (isProven || now.mtimeMs === then.mtimeMs);
}

/** Whether the digests show other bytes at the same size. Unpacking an archive can keep the time. */
export function isRewritten(now: Fingerprint, then: Partial<Fingerprint>): boolean {
  if (now.size !== then.size || !now.digest || !then.digest) return false;
  return now.digest.startsWith(SAMPLED) === then.digest.startsWith(SAMPLED) &&
    now.digest !== then.digest;
}

function digestOfFile(file: Deno.FsFile, size: number, { whole }: { whole: boolean }): string {
  // Loaded here, since a sandbox seldom needs it and would start later for it.
  const hash = getBuiltinModule("node:crypto").createHash("sha256");
  const isSampled = !whole && size > SAMPLES * SAMPLE_BYTES;
  const [count, length] = isSampled ? [SAMPLES, SAMPLE_BYTES] : [1, size];
  const bytes = new Uint8Array(length);
  for (let index = 0; index < count; index++) {
    file.seekSync(index && Math.floor((size - length) * index / (count - 1)), Deno.SeekMode.Start);
    hash.update(bytes.subarray(0, readFully(file, bytes)));
  }
  return (isSampled ? SAMPLED : "") + hash.digest("base64url").slice(0, 22);
}

/** Moves the file's position. */
export function isUnchanged(file: Deno.FsFile, { size, mtimeMs, digest }: Fingerprint): boolean {
  const now = file.statSync();
  if (hasSameSizeAndTime(now, { size, mtimeMs })) return true;
  if (now.size < size || digest === undefined) return false;
  const whole = !digest.startsWith(SAMPLED);
  // Samples could miss an edit in place, so they vouch only for a file that has grown.
  return (whole || now.size > size) && digestOfFile(file, size, { whole }) === digest;
}

function hasSameSizeAndTime(now: Deno.FileInfo, { size, mtimeMs }: Fingerprint): boolean {
  return now.size === size && now.mtime?.getTime() === Math.floor(mtimeMs);
}

/** How many bytes have been added to a file, or null if it has changed in any other way. */
export function growthAt(path: string, fingerprint: Fingerprint): number | null {
  try {
    // Opening the file takes three times as long, and a search asks this of every file.
    const now = Deno.statSync(path);
    if (hasSameSizeAndTime(now, fingerprint)) return 0;
    using file = Deno.openSync(path);
    return isUnchanged(file, fingerprint) ? now.size - fingerprint.size : null;
  } catch {
    return null;
  }
}

/** Gives the number of bytes read, which is short only at the file's end. */
export function readFully(file: Deno.FsFile, target: Uint8Array): number {
  let done = 0;
  for (let size; done < target.length && (size = file.readSync(target.subarray(done)));) {
    done += size;
  }
  return done;
}
