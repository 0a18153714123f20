package wasm

import (
	"bytes"
	"strings"

	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// crashLines is how much of stderr is kept to explain a failure.
const crashLines = 200

// logLines is the guest's stderr: each line is a log line.
type logLines struct {
	guest *guest
	line  []byte
	// last has the lines from the start of the latest crash report, or else the latest line.
	last []string
}

func (l *logLines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		l.guest.heed()
		l.line = append(l.line, part[:min(len(part), engine.MaxLineBytes+1-len(l.line))]...)
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *logLines) flush() {
	if len(l.line) == 0 {
		return
	}
	line := strings.TrimRight(string(l.line), "\r\n")
	l.line = l.line[:0]
	l.guest.host.Log(severity.Info, line)
	line = line[:min(len(line), 2<<10)]
	switch inCrash := len(l.last) > 0 && startsCrash(l.last[0]); {
	case startsCrash(line), !inCrash && line != "":
		l.last = append(l.last[:0], strings.Clone(line))
	case inCrash && len(l.last) < crashLines:
		l.last = append(l.last, strings.Clone(line))
	}
}
