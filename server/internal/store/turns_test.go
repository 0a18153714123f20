package store

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox"
)

func TestATenantWaitsOnlyForItsOwnTurns(t *testing.T) {
	turns, ran := newTurns(1), 0
	work := func() error { ran++; return t.Context().Err() }
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, turns.take(t.Context(), 1, func() error {
		assert.Equal(t, sandbox.CodeDeadlineExceeded, sandbox.AsFailure(turns.take(gone, 1, work)).Code)
		return turns.take(t.Context(), 2, work)
	}))
	require.NoError(t, turns.take(t.Context(), 1, work))
	assert.Equal(t, 2, ran)
	assert.Empty(t, turns.queues)
}
