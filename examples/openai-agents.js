import { Agent, run, setTracingDisabled, Usage } from "@openai/agents";
import { createRegistry, createRunner } from "skillcell";
import { createSession, openAiAgentsTools } from "skillcell/tools";
import { calls, prompt } from "./script.js";

// Put a real model's name here.
const model = {
  async getResponse({ input }) {
    const results = [input].flat().filter(({ type }) => type === "function_call_result");
    const call = calls[results.length];
    const item = call
      ? { type: "function_call", callId: call.name, name: call.name, arguments: JSON.stringify(call.input) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: results.at(-1).output.text }] };
    return { usage: new Usage(), output: [{ ...item, status: "completed" }] };
  },
};
setTracingDisabled(true);

const runner = await createRunner();
const session = createSession({ runner, registry: createRegistry() });
const agent = new Agent({ name: "Assistant", model, tools: openAiAgentsTools(session) });
console.log((await run(agent, prompt)).finalOutput);
await runner.close();
