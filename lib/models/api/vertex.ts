/**
 * Vertex AI: its OpenAI-style endpoint, with Google's default credentials.
 * @module
 */

import { GoogleAuth } from "google-auth-library";
import { messageOf } from "../../core/errors.ts";
import { type Model, ModelError } from "../../core/model.ts";
import { quote } from "../../core/secrets.ts";
import { createOpenAiModel } from "./openai.ts";
import type { ApiPlan } from "./plan.ts";

export async function createVertexModel(plan: ApiPlan): Promise<Model> {
  const auth = new GoogleAuth({
    projectId: plan.project,
    scopes: "https://www.googleapis.com/auth/cloud-platform",
  });
  const token = async (): Promise<string> => (await auth.getAccessToken())!;
  await token().catch((error) => {
    const reason = quote(messageOf(error), []);
    throw new ModelError("fatal", `Cannot log in to Vertex AI: ${reason} ${plan.loginHint}`);
  });
  return createOpenAiModel(plan, token);
}
