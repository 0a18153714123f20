package report

import (
	"fmt"
	"strings"
	"time"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/mask"
)

// Lines prints what a handler has logged.
func (p *Printer) Lines(records []*paddockv1.LogRecord) {
	for _, record := range records {
		if record.GetSource() == "console" {
			p.line(p.severity(record), " ", p.paint(plain, record.GetBody()))
		}
	}
}

// HotLine prints one line of a profile, with its text.
func (p *Printer) HotLine(frame *paddockv1.StackFrame, cpu, total time.Duration, sources Sources) {
	var code string
	if text, found := sources(frame.GetFile()); found {
		if lines, at := splitLines(text), int(frame.GetLine()); at >= 1 && at <= len(lines) {
			code = mask.Cut(strings.TrimSpace(lines[at-1]), lineWidth/2)
		}
	}
	share := fmt.Sprintf("%3.0f%% %9s", 100*cpu.Seconds()/total.Seconds(), millis(float64(cpu.Microseconds())/1000))
	p.line(p.paint(bold, share), "  ", p.paint(plain, describe(frame)), "  ", p.paint(dim, code))
}
