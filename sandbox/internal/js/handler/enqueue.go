package handler

import (
	"encoding/json"
	"math"
	"net/http"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// enqueue is ctx.enqueue.
func (inv *invocation) enqueue(a vm.Args) any {
	inv.requireHandler("this ctx")
	options, ok := a.Argument(0).(*goja.Object)
	if !ok {
		inv.vm.Throw("TypeError", `ctx.enqueue takes an object: ctx.enqueue({ url: "/work", body })`)
	}
	inv.checkOptions("ctx.enqueue", options, "url", "method", "headers", "body", "mediaType", "delayMs", "key", "grant")
	call := inv.newCall(vm.TextOf(options, "grant"), options)
	arguments := engine.EnqueueArguments{
		Grant: call.Grant, Method: call.Method, URL: call.URL, Headers: map[string]string{}, Key: inv.jobKey(options.Get("key")),
	}
	if vm.Absent(options.Get("method")) {
		arguments.Method = http.MethodPost
	}
	for _, field := range call.Header {
		if earlier, repeated := arguments.Headers[field.Name]; repeated {
			field.Value = earlier + ", " + field.Value
		}
		arguments.Headers[field.Name] = field.Value
	}
	if delay := options.Get("delayMs"); !vm.Absent(delay) {
		arguments.DelayMs = delay.ToFloat()
	}
	if math.IsNaN(arguments.DelayMs) || math.IsInf(arguments.DelayMs, 0) {
		inv.vm.Throw("TypeError", "ctx.enqueue: delayMs must be a number of milliseconds")
	}
	text, _ := json.Marshal(arguments) // its one number is finite
	return inv.seeThrough(
		func() uint32 {
			return inv.world.Perform(&engine.Operation{Name: engine.OperationEnqueue, Arguments: string(text), Body: call.Body})
		},
		func(event *engine.Event) any {
			job := inv.vm.NewObject()
			vm.Define(job, "id", inv.vm.ToValue(event.Result))
			return job
		})
}

// jobKey refuses an object, since all of those would be the one key "[object Object]", and so the same job.
func (inv *invocation) jobKey(key goja.Value) string {
	if vm.Absent(key) {
		return ""
	}
	if _, isObject := key.(*goja.Object); isObject {
		inv.vm.Throw("TypeError", "ctx.enqueue: the key must be a string; use String or JSON.stringify")
	}
	return key.String()
}
