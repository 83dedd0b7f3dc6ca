/**
 * Finds a model's price. There always is one, so that the money limit always binds.
 * @module
 */

import type { Rates } from "../config/settings.ts";

export interface Tokens {
  /** Includes those read from and written to a cache. */
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price {
  /** In dollars. */
  of(tokens: Tokens): number;
  /** `guess` is for a model that neither the user nor the table knows. */
  basis: "free" | "listed" | "guess";
}

export interface Pricing {
  /** The user's `prices`. */
  prices: Record<string, Rates>;
  /** Where the model is served, if that is known. */
  baseUrl?: string;
}

/** As much as the vendors' dearest general models cost. */
const UNKNOWN_RATES: Rates = { input: 10, output: 50 };
/** A new release may cost more than the one before it. */
const NEW_RELEASE_MARKUP = 1.5;
/**
 * What writing to a cache costs, as a multiple of the input price, where a vendor charges for it.
 */
const CACHE_WRITE_MARKUP = 1.25;

const LOCAL_HOSTS = [
  /^([\w-]+|.*\.(local|localhost|lan|internal))$/,
  /^(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$/,
  /^\[(::1?\]|f([cd][\da-f]|e[89ab])[\da-f]:)/,
];
/** Nobody runs these at home, so a local address that serves one is a proxy to a paid service. */
const HOSTED_ONLY = /(^|\/)(gpt-\d|o\d|claude|gemini|grok|sonnet|opus|haiku)/;

/** `ids` are the names of one model, the most telling first. */
export async function priceOf(ids: string[], { prices, baseUrl = "" }: Pricing): Promise<Price> {
  // The table knows "gpt-5", but not "openai/gpt-5".
  const bare = ids.map((id) => id.split("/").at(-1)!);
  const own = [...ids, ...bare].find((id) => Object.hasOwn(prices, id));
  if (own) return { of: at(prices[own]!), basis: "listed" };
  const isLocal = LOCAL_HOSTS.some((host) => host.test(URL.parse(baseUrl)?.hostname ?? ""));
  if (isLocal && !ids.some((id) => HOSTED_ONLY.test(id))) return { of: () => 0, basis: "free" };

  const listed = await inTable(bare);
  if (listed) return { of: listed, basis: "listed" };
  const earlier = await inTable(bare.map((id) => id.replace(/(?<=\d)[.-]\d\b/, "")));
  const of: Price["of"] = earlier
    ? (tokens) => earlier(tokens) * NEW_RELEASE_MARKUP
    : at(UNKNOWN_RATES);
  return { of, basis: "guess" };
}

function at({ input, output, cached = input }: Rates): Price["of"] {
  return ({ cacheRead = 0, cacheWrite = 0, ...tokens }) => {
    const fresh = tokens.input - cacheRead + cacheWrite * (CACHE_WRITE_MARKUP - 1);
    return (fresh * input + cacheRead * cached + tokens.output * output) / 1e6;
  };
}

async function inTable(ids: string[]): Promise<Price["of"] | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const id = ids.find((id) => calcPrice({ input_tokens: 0 }, id));
  if (id === undefined) return undefined;
  return ({ input, output, cacheRead = 0, cacheWrite = 0 }) =>
    calcPrice({
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
    }, id)!.total_price;
}
