// An MCP server with tools, over Streamable HTTP and with no session. For prompts and resources too, install
// @modelcontextprotocol/sdk, which runs here as it is.
import type { Handler } from "@paddock-sandbox/guest";

type Arguments = Record<string, unknown>;

interface Tool {
  name: string;
  description: string;
  inputSchema: object;
  run(input: Arguments): string | Promise<string>;
}

const tools: Tool[] = [
  {
    name: "add",
    description: "Adds two numbers.",
    inputSchema: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
    run({ a, b }) {
      if (typeof a !== "number" || typeof b !== "number") throw new Error("a and b must be numbers");
      return String(a + b);
    },
  },
];

interface Call {
  id?: string | number;
  method: string;
  params?: { name?: string; arguments?: Arguments };
}

async function answer({ method, params }: Call): Promise<object> {
  switch (method) {
    case "initialize": {
      const serverInfo = { name: "my-tools", version: "1.0.0" };
      return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo } };
    }
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools } };
    case "tools/call":
      return callTool(params?.name, params?.arguments ?? {});
    default:
      return { error: { code: -32601, message: `there is no method ${method}` } };
  }
}

async function callTool(name: string | undefined, input: Arguments): Promise<object> {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return { error: { code: -32602, message: `there is no tool ${name}` } };
  try {
    return { result: { content: [{ type: "text", text: await tool.run(input) }] } };
  } catch (error) {
    // The model reads this, and can try again.
    console.error(error);
    return { result: { content: [{ type: "text", text: String(error) }], isError: true } };
  }
}

export default (async (msg) => {
  // A client asks for a stream of the server's own messages, and this server has none.
  if (msg.method !== "POST" && msg.headers.accept?.includes("text/event-stream")) return { status: 405 };
  if (msg.method !== "POST") return { tools: tools.map((tool) => tool.name) };
  // A notification has no id, and gets no answer.
  if (msg.body?.id === undefined) return { status: 202 };
  return { jsonrpc: "2.0", id: msg.body.id, ...(await answer(msg.body)) };
}) satisfies Handler<Call | null>;
