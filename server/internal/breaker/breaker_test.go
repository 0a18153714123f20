package breaker

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inBubble(t *testing.T, test func(t *testing.T, b *Breaker)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, New(Config{Threshold: 3, Window: 10 * time.Second, Cooldown: 5 * time.Second}))
	})
}

func breach(b *Breaker) bool {
	_, opened := b.Breach(Breach{}, time.Now())
	return opened
}

func isOpen(b *Breaker) bool {
	_, open := b.Open()
	return open
}

func TestWhatOpensIt(t *testing.T) {
	for name, c := range map[string]struct {
		gap             time.Duration
		successes, want bool
	}{
		"quick, among successes": {time.Second, true, true},
		"slow, in a row":         {time.Hour, false, true},
		"slow, among successes":  {6 * time.Second, true, false},
	} {
		inBubble(t, func(t *testing.T, b *Breaker) {
			for range 3 {
				require.False(t, isOpen(b), name)
				time.Sleep(c.gap)
				breach(b)
				if c.successes {
					b.Succeed()
				}
			}
			assert.Equal(t, c.want, isOpen(b), name)
		})
	}
}

func TestItReopensForLongerUntilASuccess(t *testing.T) {
	inBubble(t, func(t *testing.T, b *Breaker) {
		breach(b)
		breach(b)
		for _, seconds := range []time.Duration{5, 10, 20, 40, 60, 60} {
			require.True(t, breach(b))
			time.Sleep(seconds*time.Second - 1)
			require.True(t, isOpen(b))
			time.Sleep(time.Nanosecond)
			require.False(t, isOpen(b))
		}
		b.Succeed()
		assert.False(t, breach(b))
	})
}

func TestInvocationsInFlightDoNotProlongIt(t *testing.T) {
	inBubble(t, func(t *testing.T, b *Breaker) {
		start := time.Now()
		time.Sleep(time.Second)
		for range 20 {
			b.Breach(Breach{}, start)
		}
		state, _ := b.Open()
		assert.Equal(t, 5*time.Second, state.Cooldown)
	})
}

func TestTheLaterStateWins(t *testing.T) {
	inBubble(t, func(t *testing.T, b *Breaker) {
		opening := State{Time: time.Now(), Cooldown: time.Minute}
		b.Adopt(opening)
		require.True(t, isOpen(b))
		time.Sleep(time.Second)
		b.Adopt(State{Time: time.Now()})
		b.Adopt(opening)
		assert.False(t, isOpen(b))
		assert.False(t, breach(b))
	})
}
