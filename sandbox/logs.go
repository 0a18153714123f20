package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/paddock-sandbox/paddock/internal/mask"
	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// logBudget passes a handler's lines to the Host until they have used the budget.
type logBudget struct {
	host       Host
	masker     *masker
	most, used int64
	dropped    int64
}

func (b *logBudget) write(m *wire.Log) error {
	if m.Dropped > 0 {
		b.dropped += int64(m.Dropped)
		return nil
	}
	// A worker counts as this does, and keeps to the budget itself.
	b.used += m.Cost()
	if !severity.Known(m.Severity) || b.used > b.most || len(m.Line) > engine.MaxLineBytes {
		return fmt.Errorf("%w: a log line past its limits", errUnasked)
	}
	if b.host != nil {
		b.host.Log(Severity(m.Severity), b.masker.clean(m.Line, engine.MaxLineBytes))
	}
	return nil
}

func (b *logBudget) close() {
	if b.dropped > 0 && b.host != nil {
		b.host.Log(SeverityWarn, fmt.Sprintf("%d lines dropped: the invocation's log_bytes (%d) were used up", b.dropped, b.most))
	}
}

// masker hides an invocation's secrets in text from a worker.
type masker struct {
	secrets map[string]string
	others  []string

	once sync.Once
	all  *mask.Masker
}

// clean makes text valid UTF-8 of at most most bytes, without secrets.
func (m *masker) clean(text string, most int) string { return m.get().Clean(text, most) }

func (m *masker) get() *mask.Masker {
	m.once.Do(func() { m.all = mask.New(m.others...).With(slices.Collect(maps.Values(m.secrets))...) })
	return m.all
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
