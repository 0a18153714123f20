// Package vault encrypts secrets at rest. It does not know where they are kept.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const keyBytes = 32

// Vault seals and opens values with AES-256-GCM.
type Vault struct {
	aead        cipher.AEAD
	fingerprint string
}

// NewKey returns a random key in base64.
func NewKey() string {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // never fails
	return base64.StdEncoding.EncodeToString(key)
}

// New takes a key of 32 bytes in base64.
func New(encoded string) (*Vault, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(key) != keyBytes {
		return nil, errors.New("the secret key must be 32 bytes in base64: make one with `openssl rand -base64 32`")
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("paddock secret key"))
	return &Vault{aead: aead, fingerprint: hex.EncodeToString(mac.Sum(nil)[:16])}, nil
}

// Fingerprint tells keys apart without giving them away.
func (v *Vault) Fingerprint() string { return v.fingerprint }

// Seal encrypts a value for one tenant and name, so that it cannot be moved to another.
func (v *Vault) Seal(tenant int64, name, value string) []byte {
	return v.aead.Seal(nil, nil, []byte(value), owner(tenant, name))
}

// Open undoes Seal.
func (v *Vault) Open(tenant int64, name string, sealed []byte) (string, error) {
	value, err := v.aead.Open(nil, nil, sealed, owner(tenant, name))
	return string(value), err
}

func owner(tenant int64, name string) []byte { return fmt.Appendf(nil, "%d/%s", tenant, name) }
