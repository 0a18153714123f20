package heap

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRoomFollowsWhatIsAlive(t *testing.T) {
	t.Setenv("GOGC", "")
	go Govern(1 << 40)
	becomes := func(room float64) {
		t.Helper()
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			runtime.GC()
			assert.InEpsilon(t, room, float64(read("/gc/heap/goal:bytes")-read("/gc/heap/live:bytes")), 0.25)
		}, time.Minute, 10*time.Millisecond)
	}
	small := make([]byte, 8<<20)
	becomes(32 << 20)
	large := make([]byte, 400<<20)
	becomes(204 << 20)
	runtime.KeepAlive(large)
	becomes(32 << 20)
	runtime.KeepAlive(small)
}
