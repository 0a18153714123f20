package loop

import "github.com/dop251/goja"

// A task carries its context to the tasks that it causes. That is what AsyncLocalStorage is built on.

// carried is what goja keeps for a promise reaction that has a context.
type carried struct {
	grabbed any
	context goja.Value
}

func (l *Loop) carry(grabbed any) any {
	if l.Context == nil {
		return grabbed
	}
	return carried{grabbed, l.Context}
}

// unpack undoes carry, and gives the reaction its context.
func (l *Loop) unpack(grabbed any) any {
	c, hasContext := grabbed.(carried)
	l.Context = c.context
	if hasContext {
		return c.grabbed
	}
	return grabbed
}
