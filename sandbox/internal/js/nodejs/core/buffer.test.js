import { Buffer as Imported } from "node:buffer";
import nodeCrypto, { createHash, createHmac, randomBytes, randomInt, timingSafeEqual } from "node:crypto";
import importedProcess from "node:process";
import { bytes, equal, fails, suite } from "../../testdata/harness.js";

export default suite({
  "the imports are the globals"() {
    equal(
      [Imported === Buffer, importedProcess === process, nodeCrypto.webcrypto === crypto, global === globalThis],
      [true, true, true, true],
    );
  },
  encodings() {
    const from = (text, encoding) => [...Buffer.from(text, encoding)];
    equal(
      [from("6869zz", "hex"), from("aG k\n=x", "base64"), from("_-8", "base64"), from("é€", "latin1")],
      [
        [104, 105],
        [104, 105],
        [255, 239],
        [233, 172],
      ],
    );
    equal(
      [
        Buffer.from("😀", "utf16le").toString("UCS-2"),
        Buffer.from([0xe9]).toString("ascii"),
        Buffer.from("abc").toString("utf8", 1, 2),
      ],
      ["😀", "i", "b"],
    );
    equal(
      [Buffer.byteLength("€"), Buffer.from("\ufeffa").toString().length, JSON.stringify(Buffer.from("a"))],
      [3, 2, '{"type":"Buffer","data":[97]}'],
    );
  },
  "slices share memory, and stay buffers"() {
    const whole = Buffer.from("abcd");
    whole.slice(1, 3).fill("xy");
    Buffer.from(whole).fill(0);
    equal(
      [`${whole}`, Buffer.isBuffer(whole.subarray(1)), whole instanceof Buffer, whole.constructor.name],
      ["axyd", true, true, "Buffer"],
    );
    equal(
      [Buffer.isBuffer(bytes(1)), `${Buffer.concat([whole, bytes(33)], 5)}`, `${Buffer.alloc(5, "ab")}`],
      [false, "axyd!", "ababa"],
    );
  },
  "writing and searching"() {
    const buffer = Buffer.alloc(4, ".");
    equal(
      [buffer.write("a€€", 1), buffer.write("62", 2, "hex"), Buffer.from("xyz").copy(buffer, 3), `${buffer}`],
      [1, 1, 1, ".abx"],
    );
    const text = Buffer.from("abcabc");
    equal(
      [text.indexOf("bc", 2), text.lastIndexOf("a"), text.indexOf(99, -2), text.includes("x"), text.compare(buffer)],
      [4, 3, 5, false, 1],
    );
  },
  async numbers() {
    const buffer = Buffer.alloc(8);
    equal([buffer.writeUInt32BE(0xdeadbeef), buffer.readInt16LE(0), buffer.readUIntBE(1, 3)], [4, -21026, 0xadbeef]);
    buffer.writeIntLE(-2, 0, 6);
    equal([buffer.readIntLE(0, 6), buffer.readBigUInt64LE()], [-2, 2n ** 48n - 2n]);
    buffer.writeDoubleBE(1.5);
    equal(buffer.swap64().readDoubleLE(), 1.5);
    await fails(
      "RangeError",
      () => buffer.readUInt32BE(5),
      () => buffer.writeUInt8(256),
      () => Buffer.alloc(-1),
    );
  },
  async hashes() {
    equal(
      createHash("md5").update("a").update(bytes(98)).update("63", "hex").digest("hex"),
      "900150983cd24fb0d6963f7d28e17f72",
    );
    equal(
      [createHmac("SHA256", "key").update("abc").digest().readUInt32BE(), createHmac("sha1", "").digest("base64")],
      [0x9c196e32, "+9sdGxiqbAgyS31ktx+3Y3BpDh0="],
    );
    equal(
      [
        timingSafeEqual(bytes(1), bytes(1)),
        timingSafeEqual(bytes(1), bytes(2)),
        randomBytes(3).length,
        randomInt(5, 6),
      ],
      [true, false, 3, 5],
    );
    await fails("RangeError", () => timingSafeEqual(bytes(1), bytes()));
    await fails("Error", () => createHash("nope"));
  },
  async "nextTick comes before promises"() {
    const seen = [];
    await new Promise((resolve) =>
      setTimeout(() => {
        Promise.resolve().then(() => resolve(seen.push("promise")));
        process.nextTick((word) => seen.push(word), "tick");
      }),
    );
    equal(seen, ["tick", "promise"]);
  },
  captureStackTrace() {
    class Mine extends Error {
      name = "Mine";
    }
    const error = new Mine("m");
    Error.captureStackTrace(error, Mine);
    equal(error.stack.split("\n")[0], "Mine: m");
  },
});
