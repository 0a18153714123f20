package worker

import (
	"fmt"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const (
	// meantSleep is the shortest sleep that is taken to be meant as one, and not as a way to yield.
	meantSleep = 10 * time.Millisecond
	// rememberedHosts bounds what is kept of a run that calls ever new ones.
	rememberedHosts = 256
)

// sleeps notices the virtual sleeps that were surely meant to be real.
type sleeps struct {
	// skipped is all the sleep so far. The next two have what it was at the last call to each host,
	// and at the last write of a streamed answer.
	skipped     time.Duration
	atLastCall  map[string]time.Duration
	atLastWrite time.Duration

	where  func() []engine.Place
	warned bool
	// announced says that the server knows of a real sleep.
	announced bool
}

// Skipped implements engine.World.
func (r *run) Skipped(sleep time.Duration, where func() []engine.Place) {
	if sleep >= meantSleep {
		r.sleeps.skipped += min(sleep, time.Hour)
		r.sleeps.where = where
	}
}

func (r *run) checkCallAfterSleep(call *engine.Outgoing) {
	s := &r.sleeps
	if r.job.RealTime || s.warned {
		return
	}
	host := hostOf(call)
	if before, called := s.atLastCall[host]; called && s.skipped > before {
		r.warnOfSleep(fmt.Sprintf("called %.200s again", host), s.skipped-before)
	}
	if s.atLastCall == nil || len(s.atLastCall) == rememberedHosts {
		s.atLastCall = map[string]time.Duration{}
	}
	s.atLastCall[host] = s.skipped
}

// hostOf names whom a call goes to, well enough to tell one from another.
func hostOf(call *engine.Outgoing) string {
	_, rest, isAbsolute := strings.Cut(call.URL, "://")
	if !isAbsolute || strings.HasPrefix(call.URL, "/") {
		return fmt.Sprintf("grant %q", call.Grant)
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	return strings.Clone(rest[strings.LastIndexByte(rest, '@')+1:])
}

func (r *run) checkWriteAfterSleep() {
	s := &r.sleeps
	if s.skipped > s.atLastWrite && !s.warned {
		r.warnOfSleep("went on with its streamed response", s.skipped-s.atLastWrite)
	}
	s.atLastWrite = s.skipped
}

func (r *run) warnOfSleep(what string, sleep time.Duration) {
	r.sleeps.warned = true
	r.Warn("virtual_sleep", fmt.Sprintf(
		"The handler %s right after a sleep of %s%s, which took no time: timers are virtual on this mount. "+
			"Set `realTime` on it to make them wait.", what, sleep.Round(meantSleep), engine.At(r.sleeps.where()),
	))
}

// announceSleep tells the server, once, that the run waits though it has asked nothing.
func (r *run) announceSleep() {
	if !r.sleeps.announced && r.calls.unanswered == 0 {
		r.sleeps.announced = true
		r.send(&wire.Sleep{}, nil)
	}
}
