package worker

import (
	cryptorand "crypto/rand"
	"hash/crc32"
	"math/rand/v2"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// freshChance is the randomness of a run that is on no tape.
type freshChance struct{}

func (freshChance) Read(into []byte) (int, error) { return cryptorand.Read(into) }

func (freshChance) Uint64() uint64 { return rand.Uint64() }

func (freshChance) Outcome(_ string, work func() ([]byte, error)) ([]byte, error) { return work() }

// seededChance is randomness that a replay can draw again. The top level and the handler each have a stream
// of their own, since a replay evaluates the module even if the recorded run found it evaluated.
type seededChance struct {
	seed      [wire.SeedBytes]byte
	stream    *rand.ChaCha8
	inHandler bool
	// drewAtTopLevel says that the module's evaluation depends on the seed.
	drewAtTopLevel bool
}

func newSeededChance(seed string) seededChance {
	var c seededChance
	copy(c.seed[:], seed)
	return c
}

func (c *seededChance) beginHandler() {
	c.seed[0] ^= 1
	c.stream, c.inHandler = nil, true
}

func (c *seededChance) draw() *rand.ChaCha8 {
	if c.stream == nil {
		c.stream = rand.NewChaCha8(c.seed)
		c.drewAtTopLevel = c.drewAtTopLevel || !c.inHandler
	}
	return c.stream
}

func (c *seededChance) Read(into []byte) (int, error) { return c.draw().Read(into) }

func (c *seededChance) Uint64() uint64 { return c.draw().Uint64() }

func checksumOf(purpose string) uint32 { return crc32.ChecksumIEEE([]byte(purpose)) }
