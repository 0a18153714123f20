package web

import (
	"sync"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// operation finds a host operation that only computes, or returns nil.
func (r *Realm) operation(name string) vm.Native {
	switch name {
	case "newDecompressor":
		return r.newDecompressor
	case "parseData":
		return r.parseData
	}
	return operations()[name]
}

var operations = sync.OnceValue(func() map[string]vm.Native {
	return map[string]vm.Native{
		"requestHeaders": requestHeaders, "classOf": classOf, "promiseState": promiseState,

		"parseURL": parseURL, "updateURL": updateURL, "parseQuery": parseQuery, "encodeQuery": encodeQuery,

		"toBytes": toBytes, "toText": toText, "utf8Length": utf8Length, "encodeInto": encodeInto,
		"adoptText": adoptText, "newDecoder": newDecoder, "decode": decode, "strictBase64": strictBase64,
		"compareBytes": compareBytes, "indexOfBytes": indexOfBytes, "parseMultipart": parseMultipart,

		"newCompressor": newCompressor, "compress": compress, "feed": feed, "decompress": decompress, "discard": discard,

		"fillRandom": fillRandom, "newHash": newHash, "updateHash": updateHash, "sumHash": sumHash, "sameBytes": sameBytes,
		"pbkdf2": derivePBKDF2, "hkdf": deriveHKDF, "aesGCM": aesGCM, "aesCBC": aesCBC,

		"generateKey": generateKey, "publicKeyOf": publicKeyOf, "describeKey": describeKey, "importKey": importKey,
		"exportKey": exportKey, "sign": sign, "verify": verify, "rsaOAEP": rsaOAEP, "ecdh": agreeECDH,

		"canonicalLocale": canonicalLocale, "numberSamples": numberSamples, "currencyOf": currencyOf,
		"newCollator": newCollator, "collate": compareStrings, "pluralForm": pluralForm, "loadZone": loadZone, "zoneAt": zoneAt,

		"newMatcher": newMatcher, "matchIndices": matchIndices,
	}
})
