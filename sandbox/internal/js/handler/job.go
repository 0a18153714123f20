package handler

import (
	"strconv"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// jobAttempt describes a request that is a job. It comes in headers, which the server lets no caller set.
type jobAttempt struct {
	id     string
	number int
	// cron and scheduledTime, in milliseconds, are set for the tick of a schedule.
	cron          string
	scheduledTime int64
}

func jobOf(header []engine.Field) (job jobAttempt) {
	for _, f := range header {
		switch f.Name {
		case "x-paddock-job":
			job.id = f.Value
		case "x-paddock-job-attempt":
			job.number, _ = strconv.Atoi(f.Value)
		case "x-paddock-cron":
			job.cron = f.Value
		case "x-paddock-scheduled-time":
			job.scheduledTime, _ = strconv.ParseInt(f.Value, 10, 64)
		}
	}
	return job
}

// field gives a property of msg.job, or of the event of a tick.
func (j jobAttempt) field(key string) any {
	switch key {
	case "id":
		return j.id
	case "attempt":
		return j.number
	case "cron":
		return j.cron
	}
	return float64(j.scheduledTime)
}

// callScheduled is for a module that exports scheduled. It returns false if the request is for its other handler.
func (inv *invocation) callScheduled() (handled bool) {
	in, job := inv.instance, jobOf(inv.input.Request.Header)
	switch {
	case job.cron != "":
		event := inv.vm.NewLazy([]string{"cron", "scheduledTime"}, job.field)
		result := inv.vm.Call(in.scheduled.function, in.scheduled.this, event, inv.newEnv(), inv.newContext())
		inv.await(result, func(goja.Value) { inv.answer(goja.Undefined()) })
	case in.entry.function == nil:
		inv.end(&engine.Fault{
			Kind: engine.FaultRejected, Text: "the module exports only scheduled, and this request is no tick",
			Hint: "To answer requests too, export fetch or handle beside it.",
		})
	default:
		return false
	}
	return true
}
