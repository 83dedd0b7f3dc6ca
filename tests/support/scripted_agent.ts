// The one place that knows how fast-rlm reaches the scripted model.

/** The agent name under which requests arrive with this `model`. */
export function scripted(model) {
  return model;
}

/** What makes those names lead to the loopback model at `url`. */
export function scriptedBackEnd(url) {
  return { config: {}, env: { RLM_MODEL_BASE_URL: `${url}/v1` } };
}
