import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, createAgent, tool } from "langchain";
import { createRegistry, createRunner } from "skillcell";
import { createSession, langChainTools } from "skillcell/tools";
import { calls, prompt } from "./script.js";

class ScriptedModel extends BaseChatModel {
  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const results = messages.filter(({ type }) => type === "tool");
    const call = calls[results.length];
    const message = call
      ? new AIMessage({ content: "", tool_calls: [{ id: call.name, name: call.name, args: call.input }] })
      : new AIMessage(results.at(-1).text);
    return { generations: [{ text: message.text, message }] };
  }
}
// Put a real model here, such as "anthropic:..." with @langchain/anthropic installed.
const model = new ScriptedModel({});

const runner = await createRunner();
const session = createSession({ runner, registry: createRegistry() });
const agent = createAgent({ model, tools: langChainTools(session, tool) });
const { messages } = await agent.invoke({ messages: [{ role: "user", content: prompt }] });
console.log(messages.at(-1).text);
await runner.close();
