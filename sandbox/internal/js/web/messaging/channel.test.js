import { equal, fails, suite } from "../../testdata/harness.js";

const next = (port) =>
  new Promise((resolve) => {
    port.onmessage = resolve;
  });

export default suite({
  async "messages are copies, and wait in order until the port is started"() {
    const { port1, port2 } = new MessageChannel();
    const sent = { n: 1 };
    port1.postMessage(sent);
    sent.n = 2;
    port1.postMessage(sent);
    const seen = [];
    await new Promise((resolve) => {
      port2.onmessage = ({ data }) => seen.push(data.n) === 2 && resolve();
      equal(seen, []);
    });
    equal(seen, [1, 2]);
    port1.close();
  },

  async "ports and buffers are transferred"() {
    const [outer, inner, buffer] = [new MessageChannel(), new MessageChannel(), new ArrayBuffer(2)];
    await fails("DataCloneError", () => outer.port1.postMessage(() => {}));
    outer.port1.postMessage({ buffer, port: inner.port1 }, [buffer, inner.port1]);
    const { data, ports } = await next(outer.port2);
    equal([buffer.byteLength, data.buffer.byteLength, data.port === ports[0]], [0, 2, true]);
    ports[0].postMessage("back");
    equal((await next(inner.port2)).data, "back");
    outer.port1.close();
    inner.port2.close();
  },
});
