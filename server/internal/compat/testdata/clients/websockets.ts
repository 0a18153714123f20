import { once } from "node:events";
import PackagedWebSocket from "ws";

async function talk(socket: WebSocket | PackagedWebSocket) {
  await once(socket as EventTarget, "open");
  const echo = new Promise<string>((resolve) => Object.assign(socket, { onmessage: ({ data }) => resolve(data) }));
  socket.send("é".repeat(70_000));
  const { length } = await echo;
  const closed = new Promise((resolve) => Object.assign(socket, { onclose: ({ code }) => resolve(code) }));
  socket.close(4000);
  return [socket.protocol, length, await closed];
}

export default async () => [
  await talk(new WebSocket(process.env.URL, "chat")),
  await talk(new PackagedWebSocket(process.env.URL, "chat")),
];
