package fetch

import (
	"maps"
	"weak"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/ecmascript"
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
	parsed := vm.State[parsedObjects](v)
	return ecmascript.ParseJSON(v, text, EnvelopeKeys, parsed.add)
}

func parseData(a vm.Args) any {
	value, err := ParseData(a.VM, a.String(0))
	if err != nil {
		a.VM.Throw("SyntaxError", "The body is not valid JSON: %v", err)
	}
	return value
}
