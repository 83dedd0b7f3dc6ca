/**
 * codex's `config.toml`: its provider and where its login is kept. Also its own entry for the model.
 * @module
 */

import { probe, remember, versionOf } from "../probe.ts";
import { findFiles, hasContent, parseSettings, readSettings } from "./files.ts";
import type { Surroundings, UserSettings } from "./findings.ts";

interface Provider {
  name?: string;
  base_url?: string;
  requires_openai_auth?: boolean;
}

interface Config {
  model_provider?: string;
  model_providers?: Record<string, Provider>;
  openai_base_url?: string;
  cli_auth_credentials_store?: string;
}

interface CatalogEntry {
  slug: string;
  supported_reasoning_levels?: { effort: string }[];
}

const LOCAL_PROVIDERS = ["ollama", "lmstudio"];
const MAY_HOLD_KEY = /"(http_headers|query_params|experimental_bearer_token)"|:\/\/[^/"]*@/;

export async function find({ env, home, program, model }: Surroundings): Promise<UserSettings> {
  const codex_home = env.CODEX_HOME || `${home}/.codex`;
  const user = await readSettings<Config>([`${codex_home}/config.toml`]) ?? {};
  const id = user.model_provider || "openai";
  const own = user.model_providers?.[id];
  const provider = own ?? (id === "openai" ? await builtInProvider(program, user) : undefined);
  // A built-in provider takes no retry limits, so the one in use is declared again as "rlm".
  const isDeclared = !!(provider?.name || provider?.requires_openai_auth);
  const rlm = { name: "rlm", ...provider, request_max_retries: 0, stream_max_retries: 0 };

  const store = provider?.requires_openai_auth ? user.cli_auth_credentials_store : undefined;
  const inKeyring = store === "keyring" ||
    (store === "auto" && !await hasContent(`${codex_home}/auth.json`));
  const skills = inKeyring ? await findFiles("SKILL.md", `${codex_home}/skills`) : undefined;
  const entry = model ? await catalogEntry(program, model) : undefined;
  return {
    values: {
      codex_home,
      user,
      provider_id: isDeclared ? "rlm" : id,
      providers: isDeclared ? { rlm } : user.model_providers,
      base_url: LOCAL_PROVIDERS.includes(id) && !own ? "http://localhost" : provider?.base_url,
      logged_in: !provider?.requires_openai_auth || !!env.CODEX_API_KEY,
      in_keyring: inKeyring,
      disabled_skills: skills?.map((path) => ({ path, enabled: false })),
      catalog_name: model && "catalog.json",
      model_entry: entry,
      low_effort: entry?.supported_reasoning_levels?.find(({ effort }) => effort === "low")?.effort,
    },
    refuse: inKeyring ? await keyringProblem(codex_home, own) : undefined,
  };
}

/** As codex declares it: the service may refuse a new model without `version`. */
async function builtInProvider(program: string, user: Config): Promise<Provider> {
  const version = await remember(program, "version", () => versionOf(program));
  const abilities = {
    supports_standalone_web_search: true,
    http_headers: version ? { version } : {},
    env_http_headers: {
      "OpenAI-Organization": "OPENAI_ORGANIZATION",
      "OpenAI-Project": "OPENAI_PROJECT",
    },
  };
  const address = user.openai_base_url && { base_url: user.openai_base_url };
  return { name: "OpenAI", requires_openai_auth: true, ...address, ...abilities };
}

async function catalogEntry(program: string, slug: string): Promise<CatalogEntry> {
  const bundled = await remember(program, { slug }, async () => {
    const output = await probe(program, ["debug", "models", "--bundled"]);
    const catalog = await parseSettings(output ?? "", "the output of codex debug models");
    const { models } = catalog as { models?: CatalogEntry[] } ?? {};
    // Null, unlike undefined, is an answer that is remembered.
    return models && (models.find((model) => model.slug === slug) ?? null);
  });
  const minimal = {
    slug,
    display_name: slug,
    supported_reasoning_levels: [],
    shell_type: "disabled",
    visibility: "list",
    supported_in_api: true,
    priority: 1,
    base_instructions: "",
    support_verbosity: false,
    truncation_policy: { mode: "tokens", limit: 10_000 },
  };
  return bundled ?? minimal;
}

/** A keyring login needs the user's own CODEX_HOME, and then takes its settings as arguments. */
async function keyringProblem(folder: string, own: Provider = {}): Promise<string | undefined> {
  const useFile = `set cli_auth_credentials_store = "file" in ${folder}/config.toml and run ` +
    "`codex login` again";
  if (await hasContent(`${folder}/AGENTS.md`) || await hasContent(`${folder}/AGENTS.override.md`)) {
    return `with a keyring login, codex would send the AGENTS.md in ${folder} with every ` +
      `request. Move that file, or ${useFile}`;
  }
  if (!MAY_HOLD_KEY.test(JSON.stringify(own))) return undefined;
  return "with a keyring login, your provider's settings would be on the command line, and they " +
    `can hold a key. Use env_http_headers, or ${useFile}`;
}
