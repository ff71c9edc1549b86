// A small agent on the Vercel AI SDK, which names no address.
const { streamText, tool, jsonSchema, stepCountIs } = require("ai");
const { anthropic } = require("@ai-sdk/anthropic");

const click = tool({ inputSchema: jsonSchema({ type: "object", properties: {} }), execute: async () => "secret page" });
const model = anthropic("claude-sonnet-4-6");
streamText({ model, prompt: process.argv[2], tools: { click }, stopWhen: stepCountIs(5) }).text.then(console.log);
