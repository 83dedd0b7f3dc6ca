/**
 * An image in the forms that the vendors take.
 * @module
 */

import type { Image } from "../core/model.ts";

export function dataUrlOf({ mediaType, base64 }: Image): string {
  return `data:${mediaType};base64,${base64}`;
}

/** For Anthropic's Messages API, and for claude. */
export function imageBlockOf({ mediaType, base64 }: Image): object {
  return { type: "image", source: { type: "base64", media_type: mediaType, data: base64 } };
}
