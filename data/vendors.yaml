# Vendors' prompt-cache and image rules. Rates are not here: they come from genai-prices or the scenario.
# `models` is a regular expression, matched at the start of the model's id in genai-prices. The first match wins.
# A null is a figure that the vendor does not publish. Collected on 2026-12-25.

caches:
  # platform.claude.com/docs/en/build-with-claude/prompt-caching
  - {models: 'claude-(opus-5|fable-5[-.]1|[a-z]+-5[-.]5)', min_tokens: 512, lifetime_s: 300, lookback_blocks: 20}
  - {models: 'claude-opus-4[-.]7', min_tokens: 2048, lifetime_s: 300, lookback_blocks: 20}
  - {models: 'claude-(haiku-4[-.]5|opus-4[-.][56])', min_tokens: 4096, lifetime_s: 300, lookback_blocks: 20}
  - {models: 'claude-(sonnet-[45]|4-sonnet|opus-4[-.]8)', min_tokens: 1024, lifetime_s: 300, lookback_blocks: 20}
  - {models: 'claude', min_tokens: null, lifetime_s: 300, lookback_blocks: 20}
  # developers.openai.com/api/docs/guides/prompt-caching. Lifetimes are the shortest that the vendor names.
  - {models: 'gpt-(5\.[6-9]|[6-9])', min_tokens: 1024, lifetime_s: 1800}
  # Extended retention, about 30 minutes, is the default where a model has it, unless zero data retention is on.
  - {models: 'gpt-(5\.[1245](-(pro|codex.*|chat.*))?|5\.3-codex|5(-codex)?|4\.1)$', min_tokens: 1024, lifetime_s: 1800, free_writes: true, block_tokens: 128}
  - {models: 'gpt-|o[134]|codex|computer-use', min_tokens: 1024, lifetime_s: 300, free_writes: true, block_tokens: 128}
  # ai.google.dev/gemini-api/docs/caching. The implicit cache does not promise a hit.
  - {models: 'gemini-3\.[5-8]-flash', min_tokens: 4096, lifetime_s: null, free_writes: true}
  - {models: 'gemini-3-flash-preview', min_tokens: 1024, lifetime_s: null, free_writes: true}
  - {models: 'gemini', min_tokens: null, lifetime_s: null, free_writes: true}
  # api-docs.deepseek.com/guides/kv_cache gives "hours to days"; one hour is the cautious reading.
  - {models: 'deepseek', min_tokens: null, lifetime_s: 3600, free_writes: true}

# The longest response, reasoning included. A model that is not here is held only to its context window.
outputs:
  # From the vendors' model lists as client libraries repeat them. Each is the highest found for its family.
  - {models: 'claude-opus-4([-.][01])?(-\d{8}|-v\d|$)', tokens: 32000}
  - {models: 'claude-([a-z]+-4[-.]5|sonnet-4([-.]0)?$)', tokens: 64000}
  - {models: 'claude-([a-z]+-(4[-.][6-8]|5))|gpt-[56]', tokens: 128000}
  - {models: 'gpt-4\.1', tokens: 32768}
  - {models: 'gpt-4o', tokens: 16384}

# How a model is billed, where its rates do not say it all.
billing:
  # ai.google.dev/gemini-api/docs/pricing: before Gemini 3, grounding has one fee for a call, however many its queries.
  - {models: 'gemini-[12]', one_search_fee_a_call: true, thinking_apart: true}
  - {models: 'gemini|grok', thinking_apart: true}
  # From genai-prices' own note on these models, whose peak rates it applies on every date.
  - {models: 'deepseek-v4', peak_hours_from: 2026-08-17, weekends_off_peak_from: 2026-08-23}

images:
  # platform.claude.com/docs/en/build-with-claude/vision
  claude-4.7: {models: 'claude-[a-z]+-(4[-.][7-9]|[5-9])', kind: patches, patch_px: 28, max_edge_px: 2576, max_patches: 4784}
  claude: {models: 'claude', kind: patches, patch_px: 28, max_edge_px: 1568, max_patches: 1568}
  # developers.openai.com/api/docs/guides/images-vision, at high detail. The patch rule is from a transcription of that page.
  # From gpt-5.5 the default detail is `original`, which has no such cap. The one here is beyond any screen.
  openai-original: {models: 'gpt-(5\.[56]|6(\.\d)?-astra)', kind: patches, patch_px: 32, max_patches: 1000000, tokens_per_patch: 1.2}
  openai-patches: {models: 'gpt-5\.[2-4]', kind: patches, patch_px: 32, max_patches: 2500, tokens_per_patch: 1.2}
  gpt-5: {models: 'gpt-5(\.1)?$', kind: tiles, base_tokens: 70, tile_tokens: 140}
  gpt-4o: {models: 'gpt-(4o|4\.1)$', kind: tiles, base_tokens: 85, tile_tokens: 170}
  # ai.google.dev/gemini-api/docs/media-resolution
  gemini-3: {models: 'gemini-3', kind: flat, tokens: 1120}
  gemini-3-low: {kind: flat, tokens: 280}
  gemini-3-medium: {kind: flat, tokens: 560}
  gemini-3-ultra-high: {kind: flat, tokens: 2240}
  # Anthropic's older rule of thumb, and the estimate for a model that has no rule.
  area: {kind: area, pixels_per_token: 750}
