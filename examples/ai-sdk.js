import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createRegistry, createRunner } from "skillcell";
import { aiSdkTools, createSession } from "skillcell/tools";
import { calls, prompt } from "./script.js";

// Put a real model here, such as anthropic("...") from @ai-sdk/anthropic.
const model = new MockLanguageModelV3({
  async doGenerate({ prompt: messages }) {
    const results = messages.filter(({ role }) => role === "tool");
    const call = calls[results.length];
    const part = call
      ? { type: "tool-call", toolCallId: call.name, toolName: call.name, input: JSON.stringify(call.input) }
      : { type: "text", text: results.at(-1).content[0].output.value };
    const finishReason = { unified: call ? "tool-calls" : "stop" };
    return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
});

const runner = await createRunner();
const session = createSession({ runner, registry: createRegistry() });
const { text } = await generateText({ model, prompt, tools: aiSdkTools(session), stopWhen: stepCountIs(10) });
console.log(text);
await runner.close();
