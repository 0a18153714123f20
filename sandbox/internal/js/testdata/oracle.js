// Runs a bundled suite from standard input on Node, and prints its results.
import { readFileSync } from "node:fs";

const suite = await import(`data:text/javascript;base64,${readFileSync(0).toString("base64")}`);
console.log(JSON.stringify(await suite.default()));
