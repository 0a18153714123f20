// An MCP server on the stock SDK. It keeps no session, so each request gets a server of its own.
//
//   paddock deploy mcp.ts --mount /mcp --instance-concurrency 100
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { FetchModule } from "@paddock-sandbox/guest";
import { z } from "zod";

function newServer(): McpServer {
  const server = new McpServer({ name: "kitchen", version: "1.0.0" });
  const inputSchema = { seconds: z.number().min(0).max(20) };
  server.registerTool("timer", { description: "Waits, and then rings.", inputSchema }, async ({ seconds }) => {
    await new Promise((ring) => setTimeout(ring, seconds * 1000));
    return { content: [{ type: "text", text: `${seconds} s have passed.` }] };
  });
  return server;
}

export default {
  async fetch(request) {
    // A GET would open a stream for the server's own messages, and this one has none.
    if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
    const transport = new WebStandardStreamableHTTPServerTransport();
    await newServer().connect(transport);
    return transport.handleRequest(request);
  },
} satisfies FetchModule;
