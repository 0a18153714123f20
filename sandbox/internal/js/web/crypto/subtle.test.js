import { bytes, equal, fails, hex, suite, utf8 } from "../../testdata/harness.js";

const { subtle } = crypto;
const data = utf8("abc");
const hash = "SHA-256";
const RSA = { modulusLength: 1024, publicExponent: bytes(1, 0, 1), hash };
const zeros = (size) => new Uint8Array(size);
const secret = (key, algorithm, ...usages) => subtle.importKey("raw", key, algorithm, false, usages);

export default suite({
  async random() {
    equal(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), true);
    const filled = new Uint32Array(6);
    crypto.getRandomValues(filled.subarray(1, 5));
    equal([filled[0], filled[5], filled.some(Boolean)], [0, 0, true]);
    await fails("TypeMismatchError", () => crypto.getRandomValues(new Float32Array(1)));
    await fails("QuotaExceededError", () => crypto.getRandomValues(zeros(65537)));
  },
  async digests() {
    const sums = await Promise.all(
      ["sha-1", { name: hash }, "SHA-384", "SHA-512"].map((name) => subtle.digest(name, data)),
    );
    equal(
      sums.map((sum) => hex(sum).slice(0, 8)),
      ["a9993e36", "ba7816bf", "cb00753f", "ddaf35a1"],
    );
    await fails("NotSupportedError", () => subtle.digest("MD5", data));
    await fails("TypeError", () => subtle.digest(hash, "text"));
  },
  async HMAC() {
    const key = await subtle.importKey("jwk", { kty: "oct", k: "a2V5" }, { name: "hmac", hash }, true, [
      "sign",
      "verify",
    ]);
    const mac = await subtle.sign("HMAC", key, data);
    equal(
      [
        hex(mac).slice(0, 8),
        await subtle.verify("HMAC", key, mac, data),
        await subtle.verify("HMAC", key, zeros(0), data),
      ],
      ["9c196e32", true, false],
    );
    equal(
      [key.algorithm.length, (await subtle.exportKey("jwk", key)).alg, await subtle.exportKey("raw", key)],
      [24, "HS256", utf8("key")],
    );
  },
  async AES() {
    for (const [params, want] of [
      [{ name: "AES-GCM", iv: zeros(12) }, "0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b21257bddf"],
      [{ name: "AES-GCM", iv: zeros(12), tagLength: 96 }, "0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b2"],
      [{ name: "AES-CBC", iv: zeros(16) }, "66e94bd4ef8a2c3b884cfa59ca342b2e9434dec2d00fdac765f00c0c11628cd1"],
    ]) {
      const key = await secret(zeros(16), params.name, "encrypt", "decrypt");
      const sealed = new Uint8Array(await subtle.encrypt(params, key, zeros(16)));
      equal([hex(sealed), await subtle.decrypt(params, key, sealed)], [want, zeros(16)]);
      sealed[15] ^= 0x40;
      await fails("OperationError", () => subtle.decrypt(params, key, sealed));
    }
  },
  async derivation() {
    const password = await secret(utf8("password"), "PBKDF2", "deriveBits", "deriveKey");
    const params = { name: "PBKDF2", hash: "SHA-1", salt: utf8("salt"), iterations: 4096 };
    equal(hex(await subtle.deriveBits(params, password, 64)), "4b007901b765489a");
    const key = await subtle.deriveKey(params, password, { name: "AES-GCM", length: 128 }, true, ["encrypt"]);
    equal(hex(await subtle.exportKey("raw", key)), "4b007901b765489abead49d926f721d0");
    const input = await secret(zeros(22).fill(11), "HKDF", "deriveBits");
    equal(hex(await subtle.deriveBits({ name: "HKDF", hash, salt: zeros(0), info: zeros(0) }, input, 32)), "8da4e775");
  },
  async "signatures, through every format of key"() {
    for (const algorithm of [
      { name: "RSASSA-PKCS1-v1_5", ...RSA },
      { name: "RSA-PSS", ...RSA, saltLength: 32 },
      { name: "ECDSA", namedCurve: "P-256", hash },
      { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
      { name: "Ed25519" },
    ]) {
      const pair = await subtle.generateKey(algorithm, true, ["sign", "verify"]);
      const through = async (format, key) =>
        subtle.importKey(format, await subtle.exportKey(format, key), algorithm, false, key.usages);
      for (const [privately, publicly] of [
        ["jwk", "spki"],
        ["pkcs8", "jwk"],
        ["jwk", algorithm.modulusLength ? "jwk" : "raw"],
      ]) {
        const signature = await subtle.sign(algorithm, await through(privately, pair.privateKey), data);
        const key = await through(publicly, pair.publicKey);
        equal(
          [
            await subtle.verify(algorithm, key, signature, data),
            await subtle.verify(algorithm, key, signature, zeros(1)),
          ],
          [true, false],
        );
      }
    }
  },
  async "a signature from RFC 8032"() {
    const jwk = {
      kty: "OKP",
      crv: "Ed25519",
      d: "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A",
      x: "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
    };
    equal(
      hex(await subtle.sign("Ed25519", await subtle.importKey("jwk", jwk, "Ed25519", false, ["sign"]), zeros(0))).slice(
        0,
        16,
      ),
      "e5564300c360ac72",
    );
  },
  async "wrapping and agreement"() {
    const pair = await subtle.generateKey({ name: "RSA-OAEP", ...RSA }, false, ["wrapKey", "unwrapKey"]);
    const key = await subtle.generateKey({ name: "AES-GCM", length: 256 }, true, ["encrypt"]);
    const wrapped = await subtle.wrapKey("raw", key, pair.publicKey, "RSA-OAEP");
    const back = await subtle.unwrapKey("raw", wrapped, pair.privateKey, "RSA-OAEP", "AES-GCM", true, ["decrypt"]);
    equal(await subtle.exportKey("raw", back), await subtle.exportKey("raw", key));
    const [a, b] = await Promise.all(
      [1, 2].map(() => subtle.generateKey({ name: "ECDH", namedCurve: "P-384" }, false, ["deriveBits"])),
    );
    const agree = (mine, theirs) => subtle.deriveBits({ name: "ECDH", public: theirs.publicKey }, mine.privateKey, 256);
    equal(await agree(a, b), await agree(b, a));
  },
  async misuse() {
    const key = await secret(data, { name: "HMAC", hash }, "verify");
    const ec = { name: "ECDSA", namedCurve: "P-256" };
    await fails("InvalidAccessError", () => subtle.sign("HMAC", key, data));
    equal(await subtle.exportKey("raw", key).catch((error) => error.name.startsWith("InvalidAccess")), true);
    await fails(
      "SyntaxError",
      () => secret(zeros(16), "AES-GCM", "sign"),
      () => secret(zeros(16), "AES-GCM"),
    );
    await fails(
      "DataError",
      () => secret(zeros(5), "AES-GCM", "encrypt"),
      () => secret(zeros(0), { name: "HMAC", hash }, "sign"),
    );
    await fails(
      "DataError",
      () => subtle.importKey("spki", data, ec, true, []),
      () => subtle.importKey("jwk", { kty: "RSA" }, ec, true, []),
    );
  },
});
