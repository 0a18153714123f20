package cli

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/paddock-sandbox/paddock/server/internal/report"
)

// showStatus replaces the line that tells a person at a terminal what is being done. "" clears it.
func showStatus(format string, args ...any) {
	if report.IsTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", report.Safe(fmt.Sprintf(format, args...)))
	}
}

// showingProgress tells a person at a terminal how a long upload is going.
type showingProgress struct{ *http.Client }

func (c showingProgress) Do(r *http.Request) (*http.Response, error) {
	if r.ContentLength > 1<<20 {
		r.Body = &progress{ReadCloser: r.Body, total: r.ContentLength}
		defer showStatus("")
	}
	return c.Client.Do(r)
}

type progress struct {
	io.ReadCloser
	sent, total int64
	shown       time.Time
}

func (p *progress) Read(buffer []byte) (int, error) {
	n, err := p.ReadCloser.Read(buffer)
	p.sent += int64(n)
	switch {
	case n > 0 && p.sent == p.total:
		showStatus("sent %s; the server is at work", report.Bytes(float64(p.total)))
	case n > 0 && time.Since(p.shown) > 100*time.Millisecond:
		p.shown = time.Now()
		showStatus("sending %d%% of %s", 100*p.sent/p.total, report.Bytes(float64(p.total)))
	}
	return n, err
}
