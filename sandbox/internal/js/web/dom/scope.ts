// The global scope's own names, https://w3c.github.io/hr-time and navigator.
import { elapsed, timeOrigin } from "../base/invocation";

export const self = globalThis;
export const global = globalThis;

export const navigator = { userAgent: "Paddock", hardwareConcurrency: 1, language: "en-US", languages: ["en-US"] };

export const performance = {
  now: (): number => elapsed(),
  get timeOrigin(): number {
    return timeOrigin();
  },
};
