package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// An operation is a power that a Host may have beside its own methods, through an optional interface.
type operation struct {
	// target is what hints say that the handler was waiting for.
	target string
	// do runs aside, and may run beside others. Its errors are as those of [Host.Request].
	do func(*calls, *operationRequest) (result string, data []byte, err error)
	// taped, if set, gives the arguments as a tape may have them.
	taped func(arguments string) string
}

// operations has every operation, by the name that a worker asks for.
var operations = map[string]operation{
	engine.OperationEnqueue: {target: "ctx.enqueue", do: (*calls).enqueue},
	engine.OperationSocket:  {target: socketTarget, do: (*calls).takeSocketStep, taped: socketQuestion},
}

// operationRequest is one use of an operation. Its arguments and its body come from the handler.
type operationRequest struct {
	// ctx ends with the operation, or when the handler cancels it or ends.
	ctx       context.Context
	target    string
	arguments string
	body      []byte
	// hold is for the data of the answer, and lasts until that is sent.
	hold *Hold
}

// decode reads the arguments into a struct, or gives the refusal.
func (r *operationRequest) decode(arguments any) error {
	decoder := json.NewDecoder(strings.NewReader(r.arguments))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(arguments)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return Failf(CodeBadRequest, "%s: %.100s cannot be of the type %.40s", r.target, wrong.Field, wrong.Value)
	}
	if err != nil {
		return Failf(CodeBadRequest, "%s: its options are not valid: %.200s", r.target, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func (c *calls) perform(m *wire.Perform, size int64) error {
	op, known := operations[m.Name]
	if !known || size > c.inv.Limits.BodyBytes || len(m.Arguments) > engine.MaxArgumentBytes {
		return fmt.Errorf("%w: an operation that is unknown or oversized", errUnasked)
	}
	admit := func(hold *Hold) error {
		if err := c.checkCaller(); err != nil {
			return err
		}
		if m.OversizeArguments > 0 {
			return Exceeded("argument_bytes", m.OversizeArguments, engine.MaxArgumentBytes, "the options of "+op.target+" are too large")
		}
		if err := hold.Grow(int64(len(m.Arguments))); err != nil {
			return err
		}
		return c.admitBody("the body given to "+op.target, size, m.OversizeBody, hold)
	}
	ask := func() question {
		if op.taped != nil {
			return question{Kind: m.Name, Target: op.taped(m.Arguments)}
		}
		return question{Kind: m.Name, Target: m.Arguments}
	}
	return c.accept(m.ID, op.target, ask, admit, func(call *call, body []byte, hold *Hold) (*wire.Answer, [][]byte, error) {
		result, data, err := op.do(c, &operationRequest{ctx: call.ctx, target: op.target, arguments: m.Arguments, body: body, hold: hold})
		return &wire.Answer{Result: result, End: true}, [][]byte{data}, err
	})
}
