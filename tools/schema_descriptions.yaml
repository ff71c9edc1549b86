# What an editor shows for each key, under the class that reads it. tools/make_schemas.py needs them all.
file:
  format_version: The version of this file's format. A costmodel that is too old for it says so.
scenario:
  title: Printed above the report.
  about: A few lines, printed under the title.
  variants: Each variant's name, and under it the inputs that differ from the top level.
task: {}
driver:
  extends: A bundled driver or another file. Each entry of a section replaces the one of the same name.
origin:
  value: The input itself, beside its basis and source.
  basis: How the values here and below were come by.
  source: Where the values here and below come from.
distribution:
  median: Of a lognormal distribution, with p95.
  p95: The 95th percentile of a lognormal distribution.
  uniform: The low and the high end.
  samples: Values that are equally likely.
wait:
  kind: A wait policy or a preset.
  seconds: How long `fixed` sleeps.
  quiet_s: How long nothing may change, or be pending.
  reaction_s: How long `quiet` waits for the first change.
  cap_s: The longest that the wait may take.
  every_s: The time between polls.
  sleep_s: How long `stable-frames` sleeps before its first screenshot.
  threshold: The share of pixels that may differ between screenshots that count as the same.

Inputs:
  task: What the agent has to do.
  model: The model's latency, tokens and prices.
  app: How the app reacts to an action. Times count from the end of the act.
  driver: What the driver takes and returns.
  agent: The agent's habits.
  wait: The wait policy after each batch of actions, such as none, fixed:0.5 or arc.
TaskInputs:
  actions: The actions in an episode; by default the number of steps. 4.25 means that a quarter of the episodes have five.
  steps: What differs for each action from app and driver. They repeat if there are more actions.
  success_rate: The share of finished episodes that got the task right.
  budget_s: An episode that takes longer has failed.
  budget_turns: An episode that needs more model calls has failed.
  measured_episodes: How many episodes the scenario was calibrated from. The fewer, the wider a prediction's interval.
  other_s: Time in an episode that is neither the agent's nor the device's.
ModelInputs:
  name: Any id that a log may hold. It gives rates, and cache and image rules. provider/model picks a provider.
  speed: A speed with rates of its own, such as fast.
  service_tier: A tier with rates of its own, such as priority, flex or batch.
  region: Where the model runs, such as us, if that has rates of its own.
  provider: Who serves the model, such as aws or azure.
  date: The day whose rates apply, such as 2026-05-31. By default today.
  prices: USD for a million tokens. Both input and output replace the name's rates; anything less is laid over them.
  latency_s: The whole of one call. Or give first_token_s and tokens_per_s.
  first_token_s: The fixed part of a call, which is the time until its first token if no input is read.
  tokens_per_s: How fast output and reasoning come.
  input_tokens_per_s: How fast the model reads input that is not in its cache. That time is added to each call.
  input_slowdown_s: The seconds that each 1,000 tokens of context add to 1,000 tokens of uncached input.
  output_slowdown_s: The seconds that each 1,000 tokens of context add to 1,000 tokens of output.
  output_tokens: For each call.
  reasoning_tokens: For each call, billed as output.
  prefix_tokens: The system prompt and the tool definitions.
  prefix_cached: Whether the prefix is in the cache before the first call.
  image_rule: How an image is counted in tokens; a name under `images` in vendors.yaml.
  cache: The prompt cache, and the pruning of screenshots.
TokenPrices:
  input: USD for a million uncached input tokens.
  output: USD for a million output tokens.
  cache_read: USD for a million tokens read from the cache.
  cache_write: USD for a million tokens written to the cache.
  cache_write_1h: USD for a million tokens written to the cache for an hour.
Prices:
  tiers: Other prices for calls with a long input.
TierPrices:
  above_tokens: A call whose input is above this is priced whole at this tier.
CacheInputs:
  enabled: Whether the agent uses the cache at all.
  lifetime_s: How long an entry lasts unread. Above 5 minutes, writes are billed at the one-hour rate where there is one.
  min_tokens: The shortest prompt that is cached.
  miss_rate: The share of calls that find nothing in the cache.
  keep_screenshots: How many of the newest screenshots stay in the context. By default all.
  prune_every: Older screenshots are dropped before every so-many calls.
AppInputs:
  reacts: Whether the action changes the screen at all.
  ready_s: From the end of the act until the result is on screen.
  first_change_s: An earlier change, such as a spinner. By default ready_s.
  opens_window: Whether a window opens when the app is ready.
  changed_share: The share of pixels that a change repaints.
  churn_every_s: The period of a change that never stops, such as a clock.
  churn_share: The share of pixels that it repaints.
  stretch: Multiplies the times of every reaction, recorded ones too.
StepInputs:
  label: The step's name.
  recorded: Whole reactions, as calibrate writes them. Each episode draws one.
  needs_look: Whether its target appears only after the step before, so that the agent must have looked.
  think_s: The latency of this step's model calls.
  act_s: In place of driver.act_s.
  observe_s: In place of driver.observe_s.
  observation_tokens: In place of driver.observation_tokens.
  ack_tokens: In place of driver.ack_tokens.
  screenshot: In place of driver.screenshot.
Recorded:
  ready_s: When the result was on screen.
  readable_s: When a look could first return it, as the app held reads up until then.
  changes_s: When the driver's change signal fired.
  repaints: Pairs of a time and the share of pixels that changed then.
  window_s: When a window opened.
  churn_from_s: When changes that never stopped began.
  churn_every_s: Their period.
  churn_share: The share of pixels that each repainted.
  busy_s: For each signal of a web page, pairs of the start and end of a busy spell.
DriverInputs:
  startup_s: Device time that an episode pays once, as when its first action opens the app.
  act_s: One action, without own_wait.
  observe_s: One look.
  first_read_s: How much longer the first look at an action's result takes, as when a driver sets itself up in a new page.
  returns_state: Whether an action returns the screen's state. False makes a look a model call of its own.
  observation_tokens: The text of a look.
  first_observation_tokens: The text of the first look, if it differs.
  ack_tokens: An action's reply, where it returns no state.
  screenshot: The size of the screenshot that comes with every look, such as 1280x800, or false.
  first_screenshot: Whether the first prompt holds a screenshot too, or the agent must ask for one.
  own_wait: A wait policy inside the driver's act.
  refuses_stale: Whether an action on a screen that has since changed is refused, with fresh state.
  cursor: An animated cursor that travels to each target.
  probes: What a wait pays for each kind of look.
Cursor:
  style: How it moves. The scenario cursor-styles shows each.
  distance_pt: How far it travels, in points.
  target_pt: The target's size, in points.
ProbeInputs:
  change_s: To learn whether anything changed.
  tree_s: To read the element tree.
  frame_s: To take a screenshot.
  windows_s: To list the windows.
  script_s: To ask a script in the page.
AgentInputs:
  look_rate: The share of batches that are followed by a separate look.
  second_looks: The episode fails if the screen is still stale after this many.
  batch_size: The actions in a batch. 2.5 gives batches of 3 and 2.
  sleep_s: A sleep that the agent asks for after a batch.
  second_look_sleep_s: A sleep that it asks for before a second look.
  notice_rate: How often it can tell that a look is stale.
  repeat_rate: How often it then repeats the action rather than look again.
  retry_rate: How often an action is simply wrong, and costs a whole step.

Budget:
  budget_s: An episode that takes longer has timed out.
  budget_turns: An episode that needs more model calls has timed out.
TaskFile:
  title: Shown by `costmodel list`.
  app: What to open; exactly one of page, url and command. Or the name of a YAML file that holds these keys.
  setup: Steps that are taken before the clock starts, such as logging in.
  steps: What the scripted agent does; each has one action.
  check: One expect or a list of them, which must all hold once the agent has answered.
App:
  page: A file beside the task. Its folder is served on loopback.
  url: An address to open.
  command: A program, which must own its window.
  serve: A command that serves the url. It is started and ended for you, and may use {port}, {scratch} and {python}.
  reset: A command that puts the app's data back before each episode, off the clock.
  latency_s: Added to each request, as a distant server would.
  install: Packages whose programs the commands use. They are installed once, in your cache folder.
Packages:
  pip: From PyPI, such as django==5.2.7.
  npm: From npm, such as tiddlywiki@5.3.8.
Step:
  unsupported: The tool of a recorded call that could not be kept. Mend or remove the step before a replay.
  expect: What a look must show after this step. A look without it is stale.
  label: The step's name in tables and in the run file.
  think_s: This step's think time, unless --think is given.
Match:
  role: The element's ARIA role, such as button or textbox.
  name: The element's whole name.
Target:
  nth: Which of several matches, counted from 1.
  inside: Text of the row or card that holds it, its heading, or the name of its dialog or region.
Type:
  text: "What to type, or {env: NAME} to take it from an environment variable."
  submit: True presses Enter afterwards.
Select:
  option: The text that the option shows.
FormField:
  text: What to type.
  option: The text that the option shows.
  checked: Whether the box is to be ticked.
Scroll:
  direction: Which way to scroll.
  pixels: How far to scroll.
  nth: Which of several matches, counted from 1.
  inside: Text of the row or card that holds it, its heading, or the name of its dialog or region.
Drag:
  to: The target to drop it on.
Upload:
  file: A file beside the task, or a list of them.
Dialog:
  accept: False dismisses it.
  text: The answer to a prompt.
Expect:
  text: Text that a person could see, in any letter case.
  value: The element's whole value.
  absent: True expects that there is no such thing, in a look that left nothing out.
  checked: Whether the box is ticked, or the tab or option selected.

DriverFile:
  title: Shown by `costmodel list`.
  verified: How far this file has been tried against the real driver.
  platforms: Where the driver runs.
  server_name: What the server calls itself in its handshake, by which record recognises it.
  transport: How costmodel talks to it.
  command: The program and its arguments, run without a shell.
  daemon: A whole command that runs for as long as the driver is in use.
  version_argv: The arguments that make a command-line driver print its version.
  env: Variables to add to its environment.
  drop_env: A regular expression for the names of your own variables that it must not get.
  files: Written to the scratch folder before it starts; text as it is, anything else as JSON.
  install: What to tell someone who does not have the program.
  opens: Whether it drives a program or a web page.
  returns_state: Whether a replay joins act, wait and observe unless told otherwise.
  state: Where an action's result has the state of the screen.
  reads_void_references: Whether reading the tree voids earlier element references.
  snapshots_kept: How many of its latest reads keep their references valid.
  screenshots_void_references: Whether taking a screenshot does.
  own_wait: The wait policy that its actions already apply.
  reported_wait: What an action's result says of that wait.
  options: Defaults for values that `--set driver.NAME=VALUE` may change.
  choices: The values that each option may take.
  setup: Calls before each episode, which should give it a fresh state.
  teardown: Calls after each episode.
  calls: Its call for each thing that a replay does.
  capture: Values taken from each observation, for the actions that are decided on it.
  tools: The kind of span for each other tool that a live agent may call.
  bypasses_gui: The tools that get something done without the GUI. Without this key, that rule is unmeasured.
  uses_display: Whether, on Linux, its apps are on the X11 display that it is started with, where settle can watch them.
  overlay: A regular expression for the names of its own overlay windows.
  snapshot: Where an observation has its elements and windows.
  refusals: How it says that it did not do something.
  roles: Its roles, each with ARIA's.
  keys: The web's key names, each with its own.
  key_separator: What joins a modifier to a key.
  record: What only a live agent does with the driver, so that record can follow it.
ReadBack:
  also: A further call that means an action, under that action's name.
  launch: The call that starts an app, with {app}, {words} and {urls}. It captures pid.
  batch: A tool that makes several calls.
  outline: A tree that is given as numbered rows of text, or as changes to an earlier one.
  filters: Arguments that make a look leave elements out.
  view: Paths in a look's data that say what it is a look at, such as a window's id.
  masks_passwords: Whether a look shows dots in a password field, so that a field which shows its text is an ordinary one.
  notices: What it tells only once, in whichever result comes next. If a wait's probe gets that, it is passed on to the agent.
Notices:
  events: Regular expressions for news of which every piece matters, such as a download.
  updates: Regular expressions for news of which only the latest matters, such as the list of tabs.
  dialog: A regular expression for the news of a dialog that blocks the page.
Batch:
  tool: The tool's name.
  steps: The path in its arguments to the calls.
  reports: The path in its result to a report on each call.
  checks: The names of calls that do not act.
  done: Picks, any of which holds in the report of a call that acted.
  found: The path in a report to the outline row of a target that was found by name.
  state: The path in its result to the closing look.
Outline:
  id: The key of the look's id.
  text: The key of the whole tree.
  row: A regular expression for a row, with the groups sign, row, role, name and value.
  ref: A row's reference, from {id} and {row}.
  since: The key of the id of the look that the changes apply to.
  changes: The key of the changed rows.
  count: The key of the number of numbered rows.
  moved: A regular expression whose groups are the first and last old number of some rows, and the first new one.
Verified:
  level: Run on a real app; run on its real server over a fake app; held to its real tool list; or only read about.
  version: The version that was tried.
  note: Anything else about the trial.
Calls:
  observe: Gives what the model would see.
  tree: Gives the elements alone, for a wait.
  screenshot: Gives a picture of the screen.
  windows: Lists the windows.
  tabs: Lists the tabs.
  evaluate: Calls the JavaScript "{function}" in the page, for a wait and to tell what can be seen.
  init_script: Has "{function}" called in every new page, before the page's own scripts.
Call:
  tool: The tool's name. For a command-line driver, only what its spans are called.
  args: The tool's arguments, which may hold placeholders such as "{ref}".
  argv: The words that follow a command-line driver's command.
  stdin: What a command-line driver reads; text as it is, anything else as JSON.
  image_file: Where the call leaves a screenshot.
  image_link: Where its answer names that file instead.
  capture: Values taken from its answer, for later calls.
Selector:
  path: A dotted path in the answer's data.
  pattern: A regular expression, searched for at the path or else in the text. It gives its first group.
State:
  path: A dotted path in the result's data.
  pattern: A regular expression that is found in the text of a result that has the state.
  file: Where the result names a file that holds the state.
ReportedWait:
  timed_out: Holds if the wait reached its cap.
  no_reaction: Holds if nothing changed.
  ready: Holds if the app settled.
  elapsed_ms: How long it waited.
Refusals:
  expired: Matches the answer to an action on a reference that is no longer good.
  refused: Matches the answer to an action that was not done.
  unreadable: Matches the answer to a read that failed.
  blocked: Matches the answer to evaluate while a dialog blocks the page.
Bypass:
  tool: The tool's name.
  args: A regular expression for its arguments as compact JSON, if it has innocent uses too.
Snapshot:
  elements: Where the answer's data lists the elements.
  pattern: One regular expression for the text, or several, with the groups role, name, value, ref, checked, disabled and text_ref.
  json_names: Whether each name that pattern finds is escaped as in a JSON string.
  role_heading: A regular expression whose first group is the role of the elements that follow it.
  aria: Whether the text is Playwright's ARIA snapshot, or has one in a fenced block.
  partial: One pick or several, any of which holds in an answer that left elements out.
  windows: Where the answer's data lists the windows.
  window_pattern: A regular expression, each match of which in the text is a window.
  tab_pattern: A regular expression whose first group is the {page} of each tab that an answer lists.
Listed:
  path: The dotted path of the list or tree.
  ref: The path within an item to its reference.
  role: The path to its role.
  name: The path to its name.
  value: The path to its value.
  checked: The path to whether it is ticked.
  disabled: The path to whether it is disabled.
  children: The path to the items under it.
