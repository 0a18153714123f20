// Package crypto is Web Crypto over Go's own algorithms. Keys stay in Go, and the guest holds handles to them.
package crypto

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"crypto/crypto":     "crypto Crypto",
			"crypto/crypto-key": "CryptoKey",
			"crypto/subtle":     "SubtleCrypto",
		},
		Operations: map[string]vm.Native{
			"fillRandom": fillRandom, "newHash": newHash, "updateHash": updateHash, "sumHash": sumHash, "sameBytes": sameBytes,
			"pbkdf2": derivePBKDF2, "hkdf": deriveHKDF,
			"aesCTR": aesCTR, "aesKW": aesKW, "aesGCM": aesGCM, "aesCBC": aesCBC,
			"generateKey": generateKey, "publicKeyOf": publicKeyOf, "describeKey": describeKey,
			"importKey": importKey, "exportKey": exportKey,
			"sign": sign, "verify": verify, "rsaOAEP": rsaOAEP, "ecdh": agreeECDH,
		},
	}
}
