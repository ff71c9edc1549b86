export interface Ending {
  /** `left_running` if it did not wait for some of what the action started, such as a poll. */
  outcome: "ready" | "left_running" | "timed_out";
  /** What was left running, or was not over at the cap. */
  pending: string[];
  waitedS: number;
}

/** Takes the action in a Playwright or Puppeteer page, and waits for the work that it started. */
export function settled(page: object, act: () => unknown, options?: {quietS?: number; capS?: number}): Promise<Ending>;
