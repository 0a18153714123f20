import crypto from "node:crypto";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { failures, observe } from "./observe.ts";

const counting = (length: number) => Buffer.from(Array.from({ length }, (_, i) => i));
const MESSAGE = counting(37);

/** An Ed25519 key in PKCS #8. Its signatures have nothing random in them, so they can be compared. */
const FIXED_KEY = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), counting(32)]);

const rsa = crypto.generateKeyPairSync("rsa", { modulusLength: 1024 });
const ec = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });

function inTwoParts(cipher: crypto.Cipher | crypto.Decipher, data: Buffer): Buffer[] {
  return [cipher.update(data.subarray(0, 20)), cipher.update(data.subarray(20)), cipher.final()];
}

export default observe({
  hashes: () =>
    "md5 sha1 sha224 sha256 sha384 sha512 sha512-256 sha3-256 ripemd160 blake2b512 RSA-SHA256"
      .split(" ")
      .map((name) => [
        crypto.createHash(name).update(MESSAGE).digest("hex"),
        crypto.createHmac(name, "k").update("é").digest("base64"),
      ]),
  async "a hash is copied, and is a stream"() {
    const hash = crypto.createHash("sha256").update("61", "hex");
    return [hash.copy().digest("hex"), await buffer(hash.end("b"))];
  },
  derivation: async () => [
    crypto.pbkdf2Sync("p", "s", 10, 40, "sha512"),
    crypto.scryptSync("p", "s", 16, { N: 16, r: 2 }),
    await promisify(crypto.hkdf)("sha256", "k", "s", "i", 40),
  ],
  ciphers: () =>
    ["aes-128-cbc", "aes-192-ctr", "aes-256-ecb"].map((name) => {
      const { keyLength, ivLength = 0 } = crypto.getCipherInfo(name);
      const args = [name, counting(keyLength), counting(ivLength)] as const;
      const parts = inTwoParts(crypto.createCipheriv(...args), MESSAGE);
      return [parts, Buffer.concat(inTwoParts(crypto.createDecipheriv(...args), Buffer.concat(parts)))];
    }),
  "ciphers with a tag": () =>
    Promise.all(
      ["aes-256-gcm", "chacha20-poly1305"].map(async (name) => {
        const args = [name as "aes-256-gcm", counting(32), counting(12), { authTagLength: 16 }] as const;
        const cipher = crypto.createCipheriv(...args).setAAD(counting(3));
        const sealed = Buffer.concat(inTwoParts(cipher, MESSAGE));
        const open = (tag: Buffer) =>
          Buffer.concat(
            inTwoParts(
              crypto
                .createDecipheriv(...args)
                .setAAD(counting(3))
                .setAuthTag(tag),
              sealed,
            ),
          );
        const [forged] = await failures(() => open(counting(16)));
        return [sealed, cipher.getAuthTag(), open(cipher.getAuthTag()), forged.startsWith("Error")];
      }),
    ),
  "a key in each form"() {
    const key = crypto.createPrivateKey({ key: FIXED_KEY, format: "der", type: "pkcs8" });
    const { d, x, crv } = key.export({ format: "jwk" });
    const pem = crypto.createPublicKey(key).export({ format: "pem", type: "spki" });
    return [key.type, key.asymmetricKeyType, d, x, crv, pem, crypto.sign(null, MESSAGE, key)];
  },
  "keys come back as they went": () =>
    (
      [
        [rsa, "pkcs1"],
        [ec, "sec1"],
        [ec, "pkcs8"],
      ] as const
    ).map(([{ privateKey }, type]) => {
      const secret = type === "pkcs8" ? { cipher: "aes-256-cbc", passphrase: "p" } : {};
      const key = privateKey.export({ format: "pem", type, ...secret });
      return [
        `${key}`.split("\n")[0],
        crypto.createPrivateKey({ key, ...secret }).equals(privateKey),
        privateKey.asymmetricKeyDetails,
      ];
    }),
  signatures: () =>
    (
      [
        [rsa, {}],
        [rsa, { padding: crypto.constants.RSA_PKCS1_PSS_PADDING }],
        [ec, {}],
        [ec, { dsaEncoding: "ieee-p1363" }],
      ] as const
    ).map(([pair, options]) => {
      const signature = crypto
        .createSign("sha256")
        .update(MESSAGE)
        .sign({ key: pair.privateKey, ...options });
      return [MESSAGE, counting(1)].map((data) =>
        crypto.verify("sha256", data, { key: pair.publicKey, ...options }, signature),
      );
    }),
  "encrypting and agreeing"() {
    const [ours, theirs] = [crypto.createECDH("prime256v1"), crypto.createECDH("prime256v1")];
    ours.setPrivateKey(counting(32));
    theirs.setPrivateKey(counting(31));
    const opened = crypto.privateDecrypt(rsa.privateKey, crypto.publicEncrypt(rsa.publicKey, MESSAGE));
    return [opened, ours.getPublicKey("hex", "compressed"), ours.computeSecret(theirs.getPublicKey())];
  },
  misuse: () =>
    failures(
      () => crypto.createCipheriv("aes-128-cbc", counting(15), counting(16)),
      () => crypto.createCipheriv("aes-128-cbc", counting(16), counting(15)),
      () => crypto.createCipheriv("rot13", counting(16), counting(16)),
      () => inTwoParts(crypto.createDecipheriv("aes-128-cbc", counting(16), counting(16)), counting(32)),
      () => crypto.createPrivateKey("no key"),
      () => crypto.scryptSync("p", "s", 16, { N: 2 ** 20 }),
      () => crypto.pbkdf2Sync("p", "s", 0, 16, "sha1"),
      () => crypto.timingSafeEqual(counting(1), counting(2)),
    ),
});
