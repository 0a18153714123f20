package gateway

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/server/internal/body"
)

// timedWriter notes the deadline under which each write is made.
type timedWriter struct {
	*httptest.ResponseRecorder
	deadline time.Time
	allowed  []time.Duration
}

func (w *timedWriter) SetWriteDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

func (w *timedWriter) Write(data []byte) (int, error) {
	w.allowed = append(w.allowed, time.Until(w.deadline))
	return len(data), nil
}

func TestEachChunkOfAStreamMustBeTakenInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &timedWriter{ResponseRecorder: httptest.NewRecorder()}
		out, err := (&answer{w: w}).stream(http.StatusOK, nil, time.Now().Add(time.Minute))
		require.NoError(t, err)
		for range 2 {
			time.Sleep(25 * time.Second)
			_, err = out.Write([]byte("chunk"))
			require.NoError(t, err)
		}
		assert.Equal(t, []time.Duration{body.StallTimeout, body.StallTimeout, 10 * time.Second}, w.allowed)
	})
}
