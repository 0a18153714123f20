// https://www.rfc-editor.org/rfc/rfc6455#section-5, as a client writes and reads it.
import type { Bytes } from "../base/host";
import { concat } from "../base/idl";
import { fillRandom } from "../crypto/host";
import { maskFrame } from "./host";

export const [CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG] = [0, 1, 2, 8, 9, 10];

const FINAL = 0x80;
const MASKED = 0x80;
/** These two stand for a length that follows in 2 or in 8 bytes. */
const [SHORT, LONG] = [126, 127];

export function encodeFrame(opcode: number, payload: Uint8Array): Bytes {
  const { length } = payload;
  const keyAt = length < SHORT ? 2 : length < 2 ** 16 ? 4 : 10;
  const frame = new Uint8Array(keyAt + 4 + length);
  const view = new DataView(frame.buffer);
  frame[0] = FINAL | opcode;
  frame[1] = MASKED | (keyAt === 2 ? length : keyAt === 4 ? SHORT : LONG);
  if (keyAt === 4) view.setUint16(2, length);
  if (keyAt === 10) view.setBigUint64(2, BigInt(length));
  const key = frame.subarray(keyAt, keyAt + 4);
  fillRandom(key);
  frame.set(payload, keyAt + 4);
  maskFrame(frame.subarray(keyAt + 4), key);
  return frame;
}

export interface Message {
  opcode: number;
  payload: Bytes;
}

/** Puts messages together, from bytes that may be cut anywhere. The handler's memory bounds their size. */
export class FrameReader {
  #chunks: Bytes[] = [];
  #size = 0;
  /** How many bytes there must be before another look is worth it. */
  #needed = 2;
  #partial?: { opcode: number; parts: Bytes[] };

  push(chunk: Bytes): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
  }

  /** Gives nothing if more bytes are needed, and throws if the peer has broken the protocol. */
  next(): Message | undefined {
    for (let frame = this.#nextFrame(); frame; frame = this.#nextFrame()) {
      const { opcode, isFinal, payload } = frame;
      if (opcode >= CLOSE) return { opcode, payload };
      if ((opcode === CONTINUATION) !== Boolean(this.#partial))
        throw new Error("a message's fragments are out of order");
      const message = this.#partial ?? { opcode, parts: [] };
      message.parts.push(payload);
      this.#partial = isFinal ? undefined : message;
      if (isFinal) return { opcode: message.opcode, payload: concat(message.parts) };
    }
  }

  #nextFrame(): (Message & { isFinal: boolean }) | undefined {
    if (this.#size < this.#needed) return undefined;
    const bytes = this.#chunks.length === 1 ? this.#chunks[0] : concat(this.#chunks);
    this.#chunks = [bytes];
    const [opcode, isFinal, first] = [bytes[0] & ~FINAL, bytes[0] >= FINAL, bytes[1]];
    const isControl = opcode >= CLOSE && opcode <= PONG && isFinal && first < SHORT;
    if (first >= MASKED || (opcode > BINARY && !isControl)) throw new Error("a frame is malformed");

    const start = first === LONG ? 10 : first === SHORT ? 4 : 2;
    const length = start === 2 ? first : bytes.subarray(2, start).reduce((sum, byte) => sum * 256 + byte, 0);
    this.#needed = bytes.length < start ? start : start + length;
    if (bytes.length < this.#needed) return undefined;

    this.#chunks = [bytes.subarray(start + length)];
    this.#size -= start + length;
    this.#needed = 2;
    return { opcode, isFinal, payload: bytes.subarray(start, start + length) };
  }
}
