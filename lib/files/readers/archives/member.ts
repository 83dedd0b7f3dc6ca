/**
 * A file inside another: in a zip, in a tar or attached to a mail.
 * @module
 */

export interface Member {
  /** As the archive gives it: it may point anywhere. */
  name: string;
  /** False for a link or a device. */
  isFile: boolean;
  /** Throws if the bytes differ from what the archive declares. */
  read(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}
