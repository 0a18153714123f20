package paddock

import (
	"errors"

	"connectrpc.com/connect"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// Error is a failure that the server named. It wraps the [*connect.Error] that carried it. A call
// that did not reach the server fails with a plain [*connect.Error].
type Error struct {
	Problem *paddockv1.Problem
	cause   error
}

func (e *Error) Error() string { return e.Problem.GetCode() + ": " + e.Problem.GetDetail() }

func (e *Error) Unwrap() error { return e.cause }

func typed(err error) error {
	if problem := problemIn(err); problem != nil {
		return &Error{Problem: problem, cause: err}
	}
	return err
}

func problemIn(err error) *paddockv1.Problem {
	failure, ok := errors.AsType[*connect.Error](err)
	if !ok {
		return nil
	}
	for _, detail := range failure.Details() {
		if value, err := detail.Value(); err == nil {
			if problem, ok := value.(*paddockv1.Problem); ok {
				return problem
			}
		}
	}
	return nil
}
