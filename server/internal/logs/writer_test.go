package logs

import (
	"io"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestADiskThatKeepsFillingIsOneOutage(t *testing.T) {
	var printed strings.Builder
	w := &writer{config: Config{Logger: slog.New(slog.NewTextHandler(&printed, nil))}}
	levels := func() []string { return regexp.MustCompile(`ERROR|INFO`).FindAllString(printed.String(), -1) }
	now := time.Now()
	for range 200 {
		now = now.Add(time.Second)
		w.report(io.ErrShortWrite, now)
		w.report(nil, now.Add(time.Millisecond))
	}
	assert.Equal(t, []string{"ERROR"}, levels())

	w.report(nil, now.Add(steadyTime))
	w.report(nil, now.Add(2*steadyTime))
	w.report(io.ErrShortWrite, now.Add(3*steadyTime))
	assert.Equal(t, []string{"ERROR", "INFO", "ERROR"}, levels())
}
