"""How each instrumentation spells the attributes of a span. The convention's name is first, and the first found wins.

The others are from earlier versions of the convention, OpenInference, OpenLLMetry, Pydantic AI, Vercel's AI SDK,
Google's ADK and Claude Code.
"""

ADK_RESPONSE = "gcp.vertex.agent.llm_response"
"""JSON, whose `usage_metadata` is read as attributes that start with `adk.`."""
VERCEL_METADATA = "ai.response.providerMetadata"
"""JSON, which in version 5 of the SDK is all that shows the cache's writes."""


def _usage(*endings: str) -> tuple[str, ...]:
    return tuple(f"gen_ai.usage.{ending}" for ending in endings)


INPUT_WITHOUT_CACHE = ("input_tokens",)
INPUT = (
    *_usage("input_tokens", "prompt_tokens"),
    *("llm.token_count.prompt", "llm.usage.prompt_tokens", "ai.usage.inputTokens", "ai.usage.promptTokens"),
    "adk.prompt_token_count",
    *INPUT_WITHOUT_CACHE,
)
OUTPUT = (
    *_usage("output_tokens", "completion_tokens"),
    *("llm.token_count.completion", "llm.usage.completion_tokens"),
    *("ai.usage.outputTokens", "ai.usage.completionTokens", "adk.candidates_token_count", "output_tokens"),
)
TOTAL = (
    *_usage("total_tokens"),
    *("llm.token_count.total", "llm.usage.total_tokens", "ai.usage.totalTokens", "adk.total_token_count"),
)
READ = (
    *_usage("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens", "cached_tokens"),
    *_usage("input_tokens.cached", "input_tokens.cache_read", "cached_input_tokens", "input_cached_tokens"),
    *_usage("details.cache_read_tokens", "details.cache_read_input_tokens", "details.cached_content_tokens"),
    *_usage("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
    *("llm.token_count.prompt_details.cache_read", "llm.token_count.prompt_details.cache_input"),
    *("ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"),
    *("adk.cached_content_token_count", "cache_read_tokens"),
)
WRITE = (
    *_usage("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
    *_usage("cache_write_input_tokens", "cache_creation_tokens", "cache_write_tokens", "input_tokens.cache_write"),
    *_usage("details.cache_write_tokens", "details.cache_creation_input_tokens"),
    *("llm.token_count.prompt_details.cache_write", "ai.usage.inputTokenDetails.cacheWriteTokens"),
    "cache_creation_tokens",
)
THOUGHTS = ("adk.thoughts_token_count", *_usage("thoughts_tokens", "experimental.reasoning_tokens"))
"""Gemini's reasoning, which is counted apart from the output."""
REASONING = (
    *_usage("reasoning.output_tokens", "reasoning_tokens", "reasoning_output_tokens", "output_tokens.reasoning"),
    *_usage("details.reasoning_tokens", "details.thoughts_tokens"),
    *_usage("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"),
    *("llm.token_count.completion_details.reasoning", "llm.usage.reasoning_tokens"),
    *("ai.usage.reasoningTokens", "ai.usage.outputTokenDetails.reasoningTokens"),
    *THOUGHTS,
)
USAGE_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.", "adk.")
ADDS_NOTHING = r"cost|text|image|prediction|noCache|system_instruction|details\.(input|output)_tokens|_details$"
"""Found in the name of a count that is part of another."""

MODEL = (
    "gen_ai.response.model",
    "gen_ai.request.model",
    "llm.model_name",
    "ai.model.id",
    "embedding.model_name",
    "model",
)
PROVIDER = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system", "ai.model.provider")
FRAMEWORKS = ("gcp.vertex.agent", "langchain", "litellm", "strands-agents", "crewai", "autogen", "_other")
"""These name themselves where the provider belongs."""
SERVICE_TIER = (
    *("openai.response.service_tier", "gen_ai.openai.response.service_tier", "gen_ai.response.service_tier"),
    *("openai.request.service_tier", "gen_ai.openai.request.service_tier", "gen_ai.request.service_tier"),
    *("gen_ai.usage.service_tier", "service_tier"),
)
SPEED = ("gen_ai.usage.speed", "speed")
REGION = ("gen_ai.usage.inference_geo", "inference_geo")
FIRST_TOKEN_MS = ("ttft_ms", "ai.response.msToFirstChunk")

TOOL = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "tool_name")
ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "tool_arguments"),
    *("tool_input", "input.value"),
)
RESULT = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "output.value")

OPERATION = ("gen_ai.operation.name", "openinference.span.kind", "span.type")
OPERATIONS = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "llm", "llm_request"), "model"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent", "interaction"), "agent"),
    "tool.blocked_on_user": "person",
}
"""What a span is, by its operation, or by its name after `claude_code.`."""

COUNTS = frozenset((*INPUT, *OUTPUT, *TOTAL, *READ, *WRITE, *REASONING))
KEPT = COUNTS.union(MODEL, PROVIDER, SERVICE_TIER, SPEED, REGION, FIRST_TOKEN_MS, TOOL, ARGUMENTS, RESULT, OPERATION)
