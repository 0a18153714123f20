package sandbox

// refusals keeps the failures that a handler was given, so that an uncaught one is reported as
// the server made it. Only the first and the latest few are kept: a loop can provoke any number.
type refusals struct {
	byID map[uint32]*Failure
	last uint32
}

const refusalsKept = 1024

func (r *refusals) add(f *Failure) uint32 {
	if r.byID == nil {
		r.byID = map[uint32]*Failure{}
	}
	// Past the budget every call gets the same refusal, which is kept once.
	if previous := r.byID[r.last]; previous != nil && f.Limit == LimitOutboundCalls && previous.Detail == f.Detail {
		return r.last
	}
	r.last++
	r.byID[r.last] = f
	if r.last > 2*refusalsKept {
		delete(r.byID, r.last-refusalsKept)
	}
	return r.last
}
