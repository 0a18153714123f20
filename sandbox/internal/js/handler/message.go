package handler

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/fetch"
)

var messageKeys = []string{"method", "url", "headers", "body", "bytes", "bodySize", "mediaType"}

// newMessage makes the msg of a (msg, ctx) handler.
func (inv *invocation) newMessage() goja.Value {
	in, request := inv.instance, inv.input.Request
	body := &wholeBody{data: request.Body, mediaType: mediaTypeOf(request.Header)}
	keys, job := messageKeys, jobOf(request.Header)
	if job.id != "" {
		keys = append(slices.Clip(keys), "job")
	}
	return in.withMembers("msg", keys, diagnose.InsteadOfMessage, func(key string) any {
		switch key {
		case "job":
			return in.vm.NewLazy([]string{"id", "attempt"}, job.field)
		case "method":
			return request.Method
		case "url":
			return request.URL
		case "headers":
			return in.headerObject(request.Header)
		case "body":
			return body.value(in, in.malformedRequest)
		case "bytes":
			return body.bytes(in)
		case "bodySize":
			return len(body.data)
		}
		return orNull(body.mediaType)
	})
}

func (in *instance) malformedRequest(reason string) *goja.Object {
	detail := "the request's body is not valid JSON: " + reason
	err := in.refusalError(&engine.Refusal{Code: "bad_request", Status: 400, Detail: detail})
	fault := &engine.Fault{Kind: engine.FaultBadRequest, Text: detail}
	return in.current().witness.Explain(err, &diagnose.Origin{Fault: fault, Hint: diagnose.MalformedHint})
}

// wholeBody is the body of a msg, or of a reply to ctx.request. Its first view, text or bytes, takes
// the data without a copy. Only a handler that asks for both pays for two.
type wholeBody struct {
	data      []byte
	mediaType string
	// array is the guest's view of the bytes, and inString says that a string has the data.
	array    goja.Value
	inString bool
}

func (b *wholeBody) bytes(in *instance) goja.Value {
	if b.array == nil {
		data := b.data
		if b.inString {
			data = bytes.Clone(data)
		}
		b.array = in.vm.NewBytes(data)
	}
	return b.array
}

func (b *wholeBody) text() string {
	data := bytes.TrimPrefix(b.data, []byte("\ufeff"))
	if b.array != nil && !b.inString {
		return string(data)
	}
	b.inString = true
	return vm.AsString(data)
}

func (b *wholeBody) value(in *instance, malformed func(reason string) *goja.Object) goja.Value {
	isText := utf8.Valid(b.data)
	switch {
	case len(b.data) == 0:
		return goja.Null()
	case !isJSON(b.mediaType) && isText:
		return in.vm.ToValue(b.text())
	case !isJSON(b.mediaType):
		return b.bytes(in)
	case !isText:
		panic(malformed("it is not UTF-8"))
	}
	parsed, err := fetch.ParseData(in.vm, b.text())
	if err != nil {
		panic(malformed(err.Error()))
	}
	return parsed
}

func isJSON(mediaType string) bool {
	return mediaType == "application/json" || mediaType == "text/json" || strings.HasSuffix(mediaType, "+json")
}

func orNull(text string) any {
	if text == "" {
		return goja.Null()
	}
	return text
}
