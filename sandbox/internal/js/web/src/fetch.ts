import { startCall } from "./host";
export const fetch = (url: string) => new Promise((a, b) => startCall(undefined, "fetch", "GET", url, [], null, true, a, b));
