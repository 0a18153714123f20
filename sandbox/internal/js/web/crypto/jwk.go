package crypto

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// jwk has the members of RFC 7518 and RFC 8037 that make an asymmetric key.
type jwk struct {
	Type  string `json:"kty"`
	Curve string `json:"crv,omitempty"`
	X     octets `json:"x,omitempty"`
	Y     octets `json:"y,omitempty"`
	N     octets `json:"n,omitempty"`
	E     octets `json:"e,omitempty"`
	D     octets `json:"d,omitempty"`
	P     octets `json:"p,omitempty"`
	Q     octets `json:"q,omitempty"`
	DP    octets `json:"dp,omitempty"`
	DQ    octets `json:"dq,omitempty"`
	QI    octets `json:"qi,omitempty"`
}

type octets []byte

func (o octets) MarshalText() ([]byte, error) { return base64.RawURLEncoding.AppendEncode(nil, o), nil }

func (o *octets) UnmarshalText(text []byte) (err error) {
	*o, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(string(text), "="))
	return err
}

func (o octets) number() *big.Int { return new(big.Int).SetBytes(o) }

// uncompressedPoint is the first byte of a curve's point that is given as x and y.
const uncompressedPoint = 4

func parseJWK(kind string, data []byte) (any, error) {
	var k jwk
	if err := json.Unmarshal(data, &k); err != nil {
		return nil, err
	}
	switch {
	case kind == "RSA" && k.Type == "RSA":
		return k.rsaKey()
	case kind == "Ed25519" && k.Type == "OKP" && k.Curve == kind:
		return k.withPrivate(k.X, func() (privateKey, error) {
			if len(k.D) != ed25519.SeedSize {
				return nil, errors.New("d must have 32 bytes")
			}
			return ed25519.NewKeyFromSeed(k.D), nil
		})
	case kind == "X25519" && k.Type == "OKP" && k.Curve == kind:
		return k.withPrivate(k.X, func() (privateKey, error) { return ecdh.X25519().NewPrivateKey(k.D) })
	case strings.HasPrefix(kind, "P-") && k.Type == "EC" && k.Curve == kind:
		return k.withPrivate(slices.Concat([]byte{uncompressedPoint}, k.X, k.Y), func() (privateKey, error) {
			return ecdsa.ParseRawPrivateKey(CurveNamed(kind), k.D)
		})
	}
	return nil, fmt.Errorf("its kty and crv are not those of %s", kind)
}

// withPrivate gives the public key, or the private one if the JWK has it.
func (k *jwk) withPrivate(raw []byte, parsePrivate func() (privateKey, error)) (any, error) {
	public, err := parseRawKey(k.Curve, raw)
	if err != nil || k.D == nil {
		return public, err
	}
	private, err := parsePrivate()
	if err == nil && !public.(interface{ Equal(crypto.PublicKey) bool }).Equal(private.Public()) {
		err = errors.New("its private part does not belong to its public part")
	}
	return private, err
}

func (k *jwk) rsaKey() (any, error) {
	if len(k.E) == 0 || len(k.E) > 4 || len(k.N) > maxRSABits/8+1 {
		return nil, errors.New("n or e is missing or too large")
	}
	public := rsa.PublicKey{N: k.N.number(), E: int(k.E.number().Int64())}
	if k.D == nil {
		return &public, nil
	}
	private := &rsa.PrivateKey{PublicKey: public, D: k.D.number(), Primes: []*big.Int{k.P.number(), k.Q.number()}}
	private.Precompute()
	return private, private.Validate()
}

func marshalJWK(key any) ([]byte, error) {
	var k jwk
	switch public := publicOf(key).(type) {
	case *rsa.PublicKey:
		k = jwk{Type: "RSA", N: public.N.Bytes(), E: big.NewInt(int64(public.E)).Bytes()}
	case *ecdsa.PublicKey:
		point, err := public.Bytes()
		if err != nil {
			return nil, err
		}
		k = jwk{Type: "EC", Curve: public.Params().Name, X: point[1 : 1+len(point)/2], Y: point[1+len(point)/2:]}
	case ed25519.PublicKey:
		k = jwk{Type: "OKP", Curve: "Ed25519", X: octets(public)}
	case *ecdh.PublicKey:
		k = jwk{Type: "OKP", Curve: "X25519", X: public.Bytes()}
	}
	switch private := key.(type) {
	case *rsa.PrivateKey:
		k.D, k.P, k.Q = private.D.Bytes(), private.Primes[0].Bytes(), private.Primes[1].Bytes()
		k.DP, k.DQ, k.QI = private.Precomputed.Dp.Bytes(), private.Precomputed.Dq.Bytes(), private.Precomputed.Qinv.Bytes()
	case *ecdsa.PrivateKey:
		scalar, err := private.Bytes()
		if err != nil {
			return nil, err
		}
		k.D = scalar
	case ed25519.PrivateKey:
		k.D = private.Seed()
	case *ecdh.PrivateKey:
		k.D = private.Bytes()
	}
	return json.Marshal(k)
}
