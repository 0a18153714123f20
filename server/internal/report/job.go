package report

import (
	"fmt"
	"strings"
	"time"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// Job prints a job's state, and a line for each of its attempts.
func (p *Printer) Job(job *paddockv1.Job) {
	state := job.GetState()
	if state == "waiting" {
		state += " until " + job.GetRunTime().AsTime().Local().Format(time.DateTime)
	}
	p.line(p.paint(dim, "job"), "  ", p.paint(plain, job.GetId()+" of mount "+job.GetMount()), "  ", p.paint(bold, state))
	if job.GetTraceId() != "" {
		p.line("  added in trace ", p.paint(dim, job.GetTraceId()))
	}
	for _, attempt := range job.GetAttempts() {
		ending := "no answer"
		if attempt.GetStatus() != 0 {
			ending = fmt.Sprint(attempt.GetStatus(), " ", attempt.GetProblem().GetCode())
		}
		p.line(fmt.Sprintf("  attempt %d  ", attempt.GetNumber()), attempt.GetStartTime().AsTime().Local().Format(time.DateTime), "  ",
			p.paint(dim, attempt.GetTraceId()), "  ", p.paint(plain, strings.TrimSpace(ending)))
	}
}
