# How to make each change in each kind of agent. A change that an agent's entry lacks is never advised for it.
# `{value}` is the change's value, and `{tokens}`, `{width}` and `{height}` are read from it. A key such as
# `cache_lifetime=1h` is for that value alone. An agent is known by the format of its log, or by the names of its tools.
# The named agents' settings were read in their documentation on 2026-12-30, and not run.

agents:
  # code.claude.com/docs/en/env-vars and /cli-reference
  Claude Code:
    tools: [Bash, TodoWrite, ToolSearch]
    how:
      model: Start claude with --model {value}.
      prompt_caching: Unset DISABLE_PROMPT_CACHING.
      cache_lifetime=5min: Set FORCE_PROMPT_CACHING_5M=1.
      cache_lifetime=1h: Set ENABLE_PROMPT_CACHING_1H=1.
      shared_prefix: >
        Start claude with --exclude-dynamic-system-prompt-sections, in the same folder and with the same MCP servers
        each time.
      stable_prefix: Keep the model, the MCP servers and the settings the same during a session.
      compact_at: Set CLAUDE_CODE_AUTO_COMPACT_WINDOW={tokens}.
      tools: Name only the tools that the task needs with --tools, and leave out other MCP servers with --strict-mcp-config.
      prefix: Name only the tools that the task needs with --tools, and shorten CLAUDE.md.
      results: Lower MAX_MCP_OUTPUT_TOKENS and BASH_MAX_OUTPUT_LENGTH.
  # developers.openai.com/codex/config-reference
  Codex:
    tools: [exec_command, apply_patch, shell_command]
    how:
      model: Start codex with --model {value}.
      stable_prefix: Keep the model, the MCP servers and the sandbox settings the same during a session.
      compact_at: Start codex with -c model_auto_compact_token_limit={tokens}.
      tools: List only the tools that the task needs under enabled_tools of each MCP server in config.toml.
      prefix: Shorten AGENTS.md, and list only the needed tools under enabled_tools of each MCP server in config.toml.
      results: Lower tool_output_token_limit in config.toml.
  # geminicli.com/docs/get-started/configuration
  Gemini CLI:
    tools: [run_shell_command]
    how:
      model: Start gemini with --model {value}.
      compact_at: Set model.compressionThreshold in settings.json to {tokens} divided by the model's window.
      tools: List only the tools that the task needs under tools.core in settings.json.
      prefix: Shorten GEMINI.md, and list only the needed tools under tools.core in settings.json.
      results: Lower tools.truncateToolOutputThreshold in settings.json.
  # docs.browser-use.com/customize/agent/all-parameters
  browser-use:
    how:
      model: Give Agent an llm with model="{value}".
      batch: Give Agent max_actions_per_step={value}.
      keep_results: Give Agent max_history_items={value}.
      no_screenshots: Give Agent use_vision=False.
      screenshot: Give Agent llm_screenshot_size=({width}, {height}).
      tools: Give Tools the actions that the task does not need, as exclude_actions.
      prefix: Give Agent flash_mode=True, or a shorter override_system_message.
  replay:
    how:
      wait: Replay with --wait {value}.
      returns_state: Replay with --set driver.returns_state=true.
      no_screenshots: Replay with --set driver.screenshots=false.
      keep_screenshots=all: Leave out --set model.cache.keep_screenshots.
      keep_screenshots: Replay with --set model.cache.keep_screenshots={value}.
      prune_every: Replay with --set model.cache.prune_every={value}.
      prompt_caching: Replay with --set model.cache.enabled=true.
      cache_lifetime: Replay with --set model.cache.lifetime_s={value}.
      model: Replay with --model {value}.
  # A recording of a driver does not see the agent, so only the driver's side can be advised.
  driver recording:
    how:
      model: Have the agent use {value}.
  your own code:
    how:
      returns_state: End each action's result with a look at the screen, and say so in the tool's description.
      batch: Let the action tool take a list of up to {value} actions, with one look after the last.
      keep_screenshots=all: Remove the line that drops old screenshots, or unset only_n_most_recent_images.
      keep_screenshots: Before each request, drop all but the last {value} images from the messages.
      keep_results=all: Remove the line that clears old tool results.
      keep_results: Before each request, replace the content of all but the last {value} tool results, and their screenshots, with a short note.
      prune_every: >
        Count the requests, and run the line that prunes only when the count is a multiple of {value}. If it prunes in
        chunks, as with min_removal_threshold, make the chunk {value}.
      compact_at: Before a request's input would pass {tokens} tokens, ask for a summary, and start again from the task and that.
      tools: Leave out the tools that the task does not need, and shorten the descriptions of the rest.
      prefix: Shorten the system prompt, and leave out the tools that the task does not need.
      results: Have each tool return less, such as only the part of the page that changed.
      screenshot: Resize each screenshot to {width}x{height} before sending it, and scale the model's coordinates back.
      no_screenshots: Leave the image out of each look, and send only its text.
      prompt_caching: >
        Add "cache_control": {{"type": "ephemeral"}} to the last block of the system prompt, and to the last block of
        the newest message.
      stable_prefix: Move what changes, such as the time, out of the system prompt and tools, and into the newest message.
      shared_prefix: >
        Move what differs between episodes out of the system prompt and tools, and into the task. With Anthropic, put a
        cache_control on the system prompt's last block.
      cache_lifetime=5min: Remove "ttl" from each cache_control.
      cache_lifetime=1h: 'Add "ttl": "1h" to each cache_control.'
      model: Send "{value}" as the model of each request.
      latency: Use a faster service tier, or less reasoning effort.

# By how the agent reaches the screen. These are asked after the agent's own entry, but before that of your own code.
drivers:
  mcp:
    wait: Put `costmodel record --wait {value} --out run.jsonl --` in front of the driver's command in the MCP configuration.
    returns_state: >
      Put `costmodel record --wait settle --return-state --out run.jsonl --` in front of the driver's command in the MCP
      configuration.
    no_screenshots: Deny the agent the driver's screenshot tool, or start Playwright MCP with `--image-responses omit`.
  shell:
    wait=settle: Have the agent run each action as `costmodel settle --cdp URL -- COMMAND`, with no sleep.
    returns_state: >
      Have the agent put the snapshot in the same command as each action, as in `agent-browser click @e1 &&
      agent-browser snapshot`, or give it a wrapper that does.
  pixels:
    wait=settle: >
      Delete the sleep, and wrap each action in `with api.settled(display=":1"):` on X11, or in `with
      api.settled(screenshot=take):` anywhere else.
    wait: Replace the sleep after each action with that wait.
  browser:
    wait=settle: >
      Delete the sleep, and wrap each action in `with api.settled(page):` for Playwright, or in `with
      api.settled(cdp=URL):` for any other Chromium.
    wait: Replace the sleep after each action with that wait.
  unknown:
    wait=settle: >
      Delete the sleep, and wrap each action in `with api.settled(...):`, giving it the Playwright page, `cdp=URL`,
      `display=":1"` or `screenshot=take`.
    wait: Replace the sleep after each action with that wait.
