package sandbox

import (
	"fmt"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const stateTarget = "ctx.state"

func (c *calls) state(m *wire.State) error {
	// A worker sends one operation at a time, so that a run cannot have many megabytes pending.
	if m.Op.Verb > engine.StateList || !c.stateBusy.CompareAndSwap(false, true) {
		return fmt.Errorf("%w: a state operation that is unknown or out of turn", errUnasked)
	}
	refused := c.checkCaller()
	taped := c.trackOf(m.ID, func() question { return stateQuestion(&m.Op) })
	return c.answer(task{id: m.ID, track: taped}, func(*Hold) (*wire.Answer, [][]byte, error) {
		defer c.stateBusy.Store(false)
		if refused != nil {
			return nil, nil, refused
		}
		result, err := c.applyState(m)
		if err != nil {
			return nil, nil, AsFailure(err)
		}
		return &wire.Answer{State: result}, nil, nil
	})
}

func (c *calls) applyState(m *wire.State) (*engine.StateResult, error) {
	if m.Oversize > 0 {
		f := Exceeded("state_value_bytes", m.Oversize, wire.MaxStateBytes, fmt.Sprintf("a state operation of %d bytes", m.Oversize))
		f.Hint = "Split the value over several keys."
		return nil, f
	}
	if c.inv.Host == nil {
		f := Failf(CodeCapabilityDenied, "this invocation has no state")
		f.Capability = "state"
		return nil, f
	}
	store, err := c.inv.Host.State()
	if err != nil {
		return nil, err
	}
	if m.Op.TTLMs != 0 {
		store, err = withTTL(store, m.Op.TTLMs)
		if err != nil {
			return nil, err
		}
	}
	ctx, op, result := c.hostCtx, &m.Op, new(engine.StateResult)
	switch op.Verb {
	case engine.StateGet:
		result.Value, err = store.Get(ctx, op.Key)
	case engine.StatePut:
		if op.Value == nil {
			op.Value = new(string)
		}
		err = store.Put(ctx, op.Key, *op.Value)
	case engine.StateDelete:
		err = store.Delete(ctx, op.Key)
	case engine.StateSwap:
		result.Swapped, err = store.Swap(ctx, op.Key, op.Expected, op.Value)
	case engine.StateList:
		result.Keys, result.Cursor, err = store.List(ctx, op.Key, op.Cursor, max(op.Limit, 0))
	}
	return result, err
}

func withTTL(store State, ms int64) (State, error) {
	if ms < 1 || ms > engine.MaxTTLMs {
		return nil, Failf(CodeBadRequest, "a key of the state can last from 1 ms to ten years, not %d ms", ms)
	}
	expiring, canExpire := store.(ExpiringState)
	if !canExpire {
		f := Failf(CodeCapabilityDenied, "the keys of this invocation's state cannot expire")
		f.Capability = "state"
		return nil, f
	}
	return expiring.WithTTL(time.Duration(ms) * time.Millisecond), nil
}
