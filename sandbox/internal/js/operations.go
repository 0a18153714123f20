package js

import (
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// hostOperation finds an operation that acts on the run in progress. web/src/host.d.ts declares
// them, beside those of package web, which need no run.
func (in *instance) hostOperation(name string) vm.Native {
	operation := runOperation(name)
	if operation == nil {
		return nil
	}
	return func(a vm.Args) any { return operation(in.run, a) }
}

func runOperation(name string) func(*run, vm.Args) any {
	switch name {
	case "setTimeout":
		return func(r *run, a vm.Args) any { return r.setTimer(a, false) }
	case "setInterval":
		return func(r *run, a vm.Args) any { return r.setTimer(a, true) }
	case "setImmediate":
		return func(r *run, a vm.Args) any { return r.addTimer(&timer{callback: r.callback(a, 1)}) }
	case "clearTimeout", "clearInterval", "clearImmediate":
		return (*run).clearTimer
	case "queueMicrotask":
		return func(r *run, a vm.Args) any { r.vm.Enqueue(r.callback(a, len(a.Arguments))); return nil }
	case "nextTick":
		return func(r *run, a vm.Args) any { r.ticks = append(r.ticks, r.callback(a, 1)); return nil }
	case "timeOrigin":
		return func(r *run, _ vm.Args) any { return float64(r.started.UnixMicro()) / 1e3 }
	case "elapsed":
		return func(r *run, _ vm.Args) any { return float64(r.now().Sub(r.started)) / float64(time.Millisecond) }

	case "log":
		return func(r *run, a vm.Args) any { r.host.Log(a.String(0), a.String(1)); return nil }
	case "logsFull":
		return func(r *run, _ vm.Args) any { return r.host.LogsFull() }
	case "environment":
		return func(r *run, _ vm.Args) any { r.readEnv = true; return r.newEnv() }
	case "callStack":
		return func(r *run, _ vm.Args) any { return formatStack(r.vm.Trace()) }
	case "stackOf":
		return func(r *run, a vm.Args) any { return formatStack(r.stackOf(a.Argument(0))) }

	case "startCall":
		return (*run).startCall
	case "readCall":
		return (*run).readCall
	case "cancelCall":
		return (*run).cancelCall
	case "checkBodySize":
		return (*run).checkBodySize
	case "respond":
		return (*run).respond
	case "beginStream":
		return (*run).beginStream
	case "writeChunk":
		return func(r *run, a vm.Args) any { r.write(a.Bytes(0)); return nil }
	case "relay":
		return (*run).relay
	}
	return nil
}
