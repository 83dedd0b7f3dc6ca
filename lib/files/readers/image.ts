/**
 * A picture or a PDF's page, as an image that every model takes: upright, small enough, and without
 * the place and time that a camera stores in it.
 * @module
 */

import photon, { type PhotonImage } from "@silvia-odwyer/photon-node";
import { imageSize } from "image-size";
import type { Image } from "../../core/model.ts";
import { formatCount } from "../../core/text.ts";
import { typeOf } from "../formats.ts";
import { LimitError, MAX_PICTURE_PIXELS } from "../limits.ts";
import { bytesOf, type ConverterJob } from "./job.ts";
import type { Pixels } from "./pdf/render.ts";

export interface ImageJob extends ConverterJob {
  page: number | null;
}

/** Services scale a larger image down to about this, or refuse it. */
const MAX_EDGE = 1568;
/** A screenshot or a page of print is smaller and sharper as PNG, and a photo as JPEG. */
const MAX_PNG_BYTES = 600_000;
const JPEG_QUALITY = 85;
const BICUBIC = 3;
const TYPES = ["png", "jpg", "gif", "webp", "bmp", "tiff"];

export async function imageOf(job: ImageJob): Promise<Image> {
  // The library's objects lie outside the reach of the garbage collector.
  using made = new DisposableStack();
  const own = (image: PhotonImage): PhotonImage => made.adopt(image, () => image.free());
  let image: PhotonImage;
  if (typeOf(job.name).format.image === "pages") {
    if (job.page === null) throw new Error("it is a PDF, so give (name, page)");
    const { renderPage } = await import("./pdf/render.ts");
    const { data, width, height } = await renderPage(job, job.page, MAX_EDGE);
    image = own(new photon.PhotonImage(data, width, height));
  } else {
    if (job.page !== null && job.page !== 1) throw new Error("only a PDF's pages can be shown");
    image = pictureOf(bytesOf(job), own);
  }
  const png = image.get_bytes();
  return png.length <= MAX_PNG_BYTES
    ? { mediaType: "image/png", base64: png.toBase64() }
    : { mediaType: "image/jpeg", base64: image.get_bytes_jpeg(JPEG_QUALITY).toBase64() };
}

function pictureOf(bytes: Uint8Array, own: (image: PhotonImage) => PhotonImage): PhotonImage {
  const { width, height, orientation = 1 } = describe(bytes);
  let image = own(decode(bytes));
  const scale = MAX_EDGE / Math.max(width, height);
  if (scale < 1) {
    const [across = 1, down = 1] = [width, height].map((side) => Math.ceil(side * scale));
    image = own(photon.resize(image, across, down, BICUBIC));
  }
  const data = onWhite(image.get_raw_pixels());
  return own(upright({ data, width: image.get_width(), height: image.get_height() }, orientation));
}

/** By EXIF's orientation, from 1 to 8. The library's own turning shifts and crops the picture. */
function upright({ data, width, height }: Pixels, orientation: number): PhotonImage {
  const isSideways = orientation > 4;
  const isFromRight = [2, 3, 7, 8].includes(orientation);
  const isFromBottom = [3, 4, 6, 7].includes(orientation);
  const [stored, shown] = [new Uint32Array(data.buffer), new Uint32Array(width * height)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const from = (isFromBottom ? height - 1 - y : y) * width + (isFromRight ? width - 1 - x : x);
      shown[isSideways ? x * height + y : y * width + x] = stored[from]!;
    }
  }
  const [across, down] = isSideways ? [height, width] : [width, height];
  return new photon.PhotonImage(new Uint8Array(shown.buffer), across, down);
}

function describe(bytes: Uint8Array): ReturnType<typeof imageSize> {
  let facts: ReturnType<typeof imageSize> | undefined;
  try {
    facts = imageSize(bytes);
  } catch {
    // It is no picture that the library knows.
  }
  if (!facts || !TYPES.includes(facts.type ?? "")) {
    throw new Error("it is not a PNG, JPEG, GIF, WebP, BMP or TIFF picture, nor a PDF");
  }
  if (facts.width * facts.height > MAX_PICTURE_PIXELS) {
    throw new LimitError(`it has more than the limit of ${formatCount(MAX_PICTURE_PIXELS)} pixels`);
  }
  if (facts.type === "tiff" && hasMorePages(bytes)) {
    throw new Error("it is a TIFF of several pages, which can be shown once it is saved as a PDF");
  }
  return facts;
}

/** The first page's list of 12-byte entries ends with the place of the next page's, or 0. */
function hasMorePages(tiff: Uint8Array): boolean {
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const isLittleEndian = tiff[0] === 0x49;
  const list = view.getUint32(4, isLittleEndian);
  return view.getUint32(list + 2 + 12 * view.getUint16(list, isLittleEndian)) !== 0;
}

function decode(bytes: Uint8Array): PhotonImage {
  try {
    return photon.PhotonImage.new_from_byteslice(bytes);
  } catch (cause) {
    throw new Error("it is damaged, or packed in a way that is not read, as faxes are", { cause });
  }
}

/** Dark text on a transparent background would otherwise be shown on black. */
function onWhite(pixels: Uint8Array): Uint8Array {
  for (let at = 0; at < pixels.length; at += 4) {
    const opacity = pixels[at + 3]! / 255;
    for (let colour = at; opacity < 1 && colour < at + 3; colour++) {
      pixels[colour] = 255 - (255 - pixels[colour]!) * opacity;
    }
    pixels[at + 3] = 255;
  }
  return pixels;
}
