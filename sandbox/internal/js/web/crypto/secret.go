package crypto

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	_ "crypto/md5" // registers its crypto.Hash
	"crypto/pbkdf2"
	"crypto/rand"
	_ "crypto/sha1"   // likewise
	_ "crypto/sha256" // likewise
	_ "crypto/sha3"   // likewise
	_ "crypto/sha512" // likewise
	"errors"
	"hash"
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// hashNamed takes the names of Web Crypto and of Node.
func hashNamed(a vm.Args, i int) crypto.Hash {
	name := strings.ReplaceAll(a.String(i), "-", "")
	for _, h := range []crypto.Hash{
		crypto.SHA256, crypto.SHA1, crypto.SHA384, crypto.SHA512, crypto.SHA224, crypto.MD5,
		crypto.SHA3_256, crypto.SHA3_384, crypto.SHA3_512,
	} {
		if strings.EqualFold(strings.ReplaceAll(h.String(), "-", ""), name) {
			return h
		}
	}
	panic(a.VM.NewTypeError("unknown hash"))
}

func fillRandom(a vm.Args) any {
	_, _ = rand.Read(a.Bytes(0)) // it never fails
	return nil
}

func newHash(a vm.Args) any {
	if vm.Absent(a.Argument(1)) {
		return a.VM.NewHandle(hashNamed(a, 0).New())
	}
	return a.VM.NewHandle(hmac.New(hashNamed(a, 0).New, a.Bytes(1)))
}

func updateHash(a vm.Args) any {
	vm.Handle[hash.Hash](a.VM, a.Argument(0)).Write(a.Bytes(1))
	return nil
}

func sumHash(a vm.Args) any { return vm.Handle[hash.Hash](a.VM, a.Argument(0)).Sum(nil) }

func sameBytes(a vm.Args) any { return hmac.Equal(a.Bytes(0), a.Bytes(1)) }

// interruptible lets a run be stopped in the middle of PBKDF2, whose count the guest chooses.
type interruptible struct {
	savableHash
	vm *vm.VM
}

// savableHash keeps the methods with which HMAC halves its work.
type savableHash interface {
	hash.Hash
	MarshalBinary() ([]byte, error)
	UnmarshalBinary([]byte) error
}

func (h *interruptible) Sum(prefix []byte) []byte {
	h.vm.StopIfInterrupted()
	return h.savableHash.Sum(prefix)
}

func derivePBKDF2(a vm.Args) any {
	h := hashNamed(a, 0)
	newHash := func() hash.Hash { return &interruptible{h.New().(savableHash), a.VM} }
	return vm.Result(pbkdf2.Key(newHash, string(a.Bytes(1)), a.Bytes(2), a.Int(3), a.Int(4)))
}

func deriveHKDF(a vm.Args) any {
	return vm.Result(hkdf.Key(hashNamed(a, 0).New, a.Bytes(1), a.Bytes(2), string(a.Bytes(3)), a.Int(4)))
}

func aesGCM(a vm.Args) any {
	block, err := aes.NewCipher(a.Bytes(1))
	if err != nil {
		return err
	}
	const usualNonce, usualTag = 12, 16
	nonce, data, extra, tagSize := a.Bytes(2), a.Bytes(3), a.Bytes(4), a.Int(5)
	var gcm cipher.AEAD
	switch {
	case tagSize == usualTag:
		gcm, err = cipher.NewGCMWithNonceSize(block, len(nonce))
	case len(nonce) == usualNonce:
		gcm, err = cipher.NewGCMWithTagSize(block, tagSize)
	default:
		err = errors.New("a tag of less than 128 bits needs an iv of 12 bytes")
	}
	if err != nil {
		return err
	}
	if a.Bool(0) {
		return gcm.Seal(nil, nonce, data, extra)
	}
	return vm.Result(gcm.Open(nil, nonce, data, extra))
}

func aesCBC(a vm.Args) any {
	block, err := aes.NewCipher(a.Bytes(1))
	if err != nil {
		return err
	}
	iv, data := a.Bytes(2), a.Bytes(3)
	if len(iv) != aes.BlockSize {
		return errors.New("the iv must have 16 bytes")
	}
	padding := func(size int) []byte { return bytes.Repeat([]byte{byte(size)}, size) }
	if a.Bool(0) {
		padded := slices.Concat(data, padding(aes.BlockSize-len(data)%aes.BlockSize))
		cipher.NewCBCEncrypter(block, iv).CryptBlocks(padded, padded)
		return padded
	}
	if len(data) > 0 && len(data)%aes.BlockSize == 0 {
		padded := make([]byte, len(data))
		cipher.NewCBCDecrypter(block, iv).CryptBlocks(padded, data)
		if size := int(padded[len(padded)-1]); size >= 1 && size <= aes.BlockSize && hmac.Equal(padded[len(padded)-size:], padding(size)) {
			return padded[:len(padded)-size]
		}
	}
	return errors.New("the data cannot be decrypted")
}
