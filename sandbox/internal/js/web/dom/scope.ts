// The global scope's own names, and navigator.

export const self = globalThis;
export const global = globalThis;

export const navigator = { userAgent: "Paddock", hardwareConcurrency: 1, language: "en-US", languages: ["en-US"] };
