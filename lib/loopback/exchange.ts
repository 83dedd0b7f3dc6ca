/**
 * What the loopback model hears and says, in no vendor's terms.
 * @module
 */

export interface PromptMessage {
  /** `user`, `assistant` or `tool`. */
  role: string;
  text: string;
}

export interface Prompt {
  model: string;
  system: string;
  messages: PromptMessage[];
  /** The names of the tools on offer. */
  tools: string[];
  streamed: boolean;
}

export interface ModelRequest extends Prompt {
  protocol: "anthropic" | "responses" | "chat" | "gemini" | "code-assist";
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The JSON text, as it arrived. */
  body: string;
  bytes: number;
}

export interface Spend {
  /** Includes the cached tokens. */
  input: number;
  /** Includes the reasoning tokens. */
  output: number;
  cached: number;
  reasoning: number;
  /** In dollars. Only chat completions carry it, as OpenRouter does. */
  cost?: number;
}

export interface Completion {
  /** Null is a reply with no content. */
  text: string | null;
  reasoning?: string;
  usage: Spend;
  /** The reply stops at the output limit. */
  truncated?: boolean;
  /** Only the Responses protocol has namespaces. */
  toolCall?: { name: string; namespace?: string; input: Record<string, unknown> };
}

export type Answer =
  | string
  | (Partial<Omit<Completion, "usage">> & {
    usage?: Partial<Spend>;
    /** Of a streamed response. */
    headers?: Record<string, string>;
  })
  /** A response as it stands, for a service's own wording. An object is sent as JSON. */
  | { status: number; body: unknown; headers?: Record<string, string> }
  /** The response ends after `text`, before the model has finished. */
  | { failure: "cut_stream"; text?: string };

/** `signal` aborts when the client hangs up or the server closes. */
export type Respond = (request: ModelRequest, signal: AbortSignal) => Answer | Promise<Answer>;
