package mask

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASecretIsBlottedHoweverItsStreamIsCut(t *testing.T) {
	const secret, token = "correct horse", "pdk_abcdefghijklmnopqrstuvwxyz"
	stream := "a " + secret + " b " + token + " correct+horse, correct ho"
	want := "a " + blotOf(secret) + " b " + blotOf(token) + " " + blotOf(secret) + ", " + strings.Repeat("*", 10)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var chunks [][]byte
		for rest := []byte(stream); len(rest) > 0; {
			size := random.IntN(min(len(rest), 20) + 1)
			chunks, rest = append(chunks, slices.Clone(rest[:size])), rest[size:]
		}
		New(secret).Blot(chunks)
		assert.Equal(t, want, string(slices.Concat(chunks...)))
	}
}
