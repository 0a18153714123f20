package fetch

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"weak"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// EnvelopeKeys are the keys of an object with which a handler chooses its status and headers.
var EnvelopeKeys = []string{"status", "headers", "body", "mediaType"}

// parsedObjects are those from a body that have one of EnvelopeKeys. The set keeps none alive.
type parsedObjects struct {
	set     map[weak.Pointer[goja.Object]]struct{}
	pruneAt int
}

func (p *parsedObjects) add(object *goja.Object) {
	if len(p.set) >= p.pruneAt {
		if p.set == nil {
			p.set = map[weak.Pointer[goja.Object]]struct{}{}
		}
		maps.DeleteFunc(p.set, func(pointer weak.Pointer[goja.Object], _ struct{}) bool { return pointer.Value() == nil })
		p.pruneAt = 2*len(p.set) + 1024
	}
	p.set[weak.Make(object)] = struct{}{}
}

// IsData reports whether an object that looks like an envelope came from ParseData.
func IsData(v *vm.VM, object *goja.Object) bool {
	parsed := vm.State[parsedObjects](v)
	if len(parsed.set) == 0 {
		return false
	}
	_, found := parsed.set[weak.Make(object)]
	return found
}

// ParseData is JSON.parse for a body. It notes each object that could pass for an envelope as it
// builds it, which is many times faster than a walk over the result.
func ParseData(v *vm.VM, text string) (goja.Value, error) {
	if data := vm.AsBytes(text); !json.Valid(data) {
		return nil, json.Unmarshal(data, new(any))
	}
	return (&dataParser{vm: v, rest: text}).value(), nil
}

func parseData(a vm.Args) any {
	value, err := ParseData(a.VM, a.String(0))
	if err != nil {
		a.VM.Throw("SyntaxError", "The body is not valid JSON: %v", err)
	}
	return value
}

// dataParser reads JSON that is known to be valid.
type dataParser struct {
	vm   *vm.VM
	rest string
}

// peek skips to the next value or closing bracket, and gives its first byte.
func (p *dataParser) peek() byte {
	for p.rest[0] <= ' ' || p.rest[0] == ',' || p.rest[0] == ':' {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *dataParser) take(size int) (taken string) {
	taken, p.rest = p.rest[:size], p.rest[size:]
	return taken
}

func (p *dataParser) value() goja.Value {
	v := p.vm
	v.StopIfInterrupted()
	switch p.peek() {
	case '{':
		return p.object()
	case '[':
		var items []any
		for p.take(1); p.peek() != ']'; {
			items = append(items, p.value())
		}
		p.take(1)
		return v.NewArray(items...)
	case '"':
		return v.ToValue(p.string())
	case 't':
		p.take(len("true"))
		return v.ToValue(true)
	case 'f':
		p.take(len("false"))
		return v.ToValue(false)
	case 'n':
		p.take(len("null"))
		return goja.Null()
	}
	size := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789+-.eE"))
	number, _ := strconv.ParseFloat(p.take(size), 64) // out of range is infinite, as in JavaScript
	return v.ToValue(number)
}

func (p *dataParser) object() goja.Value {
	object, suspect := p.vm.NewObject(), false
	for p.take(1); p.peek() != '}'; {
		key := p.string()
		suspect = suspect || slices.Contains(EnvelopeKeys, key)
		vm.Define(object, key, p.value())
	}
	p.take(1)
	if suspect {
		vm.State[parsedObjects](p.vm).add(object)
	}
	return object
}

func (p *dataParser) string() string {
	end, escaped := 1, false
	for ; p.rest[end] != '"'; end++ {
		if p.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := p.take(end + 1)
	text := quoted[1:end]
	if escaped {
		vm.Check(json.Unmarshal(vm.AsBytes(quoted), &text))
	}
	return text
}
