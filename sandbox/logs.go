package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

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

const (
	mask    = "***"
	cutMark = "…"
)

// masker hides secrets in text from a worker. It stops accidents, not a handler that means to leak.
type masker struct {
	secrets map[string]string
	others  []string

	once     sync.Once
	forms    []string
	replacer *strings.Replacer
}

func (m *masker) build() {
	for _, value := range slices.AppendSeq(slices.Clone(m.others), maps.Values(m.secrets)) {
		quoted := strconv.Quote(value)
		m.forms = append(m.forms, value, strings.TrimSpace(value), quoted[1:len(quoted)-1], url.QueryEscape(value), url.PathEscape(value))
		if len(value) >= 8 {
			m.forms = append(m.forms, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
	m.forms = slices.DeleteFunc(m.forms, func(form string) bool { return form == "" })
	// The longest first, or a secret that starts with another would show its end.
	slices.SortFunc(m.forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range m.forms {
		pairs = append(pairs, form, mask)
	}
	m.replacer = strings.NewReplacer(pairs...)
}

// clean makes text valid UTF-8 of at most most bytes, without secrets.
func (m *masker) clean(text string, most int) string {
	if len(m.secrets)+len(m.others) > 0 {
		m.once.Do(m.build)
		text = m.maskCutEnd(m.replacer.Replace(text))
	}
	if text = validText(text); len(text) > most {
		text = strings.ToValidUTF8(text[:most-len(cutMark)], "") + cutMark
	}
	return text
}

// maskCutEnd hides the start of a secret through which the worker cut a long text.
func (m *masker) maskCutEnd(text string) string {
	const tellingBytes = 4
	kept, cut := strings.CutSuffix(text, cutMark)
	if !cut {
		return text
	}
	for _, form := range m.forms {
		for n := min(len(form), len(kept)); n >= tellingBytes; n-- {
			if start, found := strings.CutSuffix(kept, form[:n]); found {
				return start + mask + cutMark
			}
		}
	}
	return text
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
