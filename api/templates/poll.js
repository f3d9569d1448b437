import { showTrouble } from "./dom.js";

export const BUSY_MS = 1000;
export const IDLE_MS = 5000;

/**
 * Runs `step` now, and again after the milliseconds that it returns, until it returns none or
 * `signal` aborts. Gives a function that runs it at once. Only the first run's fault is thrown.
 */
export async function poll(step, signal) {
  let timer;
  function wait(delay) {
    clearTimeout(timer);
    if (delay && !signal.aborted && !document.hidden) timer = setTimeout(again, delay);
  }
  let failed = false;
  async function again() {
    try {
      wait(await step());
      if (failed) showTrouble(null);
      failed = false;
    } catch (error) {
      if (signal.aborted) return;
      failed = true;
      showTrouble(`This page may be out of date. ${error.message}`);
      wait(IDLE_MS);
    }
  }
  wait(await step());
  document.addEventListener("visibilitychange", () => document.hidden || again(), { signal });
  return again;
}
