package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// searchedObjects bounds the search for a lost value, which is made of answers that have none too.
const searchedObjects = 200

// Loss is a value that JSON cannot hold, and has written as something else.
type Loss struct {
	// Path is as in "user.orders[2]".
	Path, What string
}

var lossFixes = map[string]string{
	"a promise":      "{}. Put `await` before the call that gives it, or use Promise.all for a list.",
	"a Map":          "{}. Write Object.fromEntries(map).",
	"a Set":          "{}. Write [...set].",
	"an Error":       "an object without its message. Write error.message.",
	"an ArrayBuffer": "{}. Encode it as text, such as base64.",
	"NaN":            "null. Look for arithmetic on undefined, or on text that is no number.",
	"Infinity":       "null. Look for a division by zero, or for the least or most of no values.",
}

// IsPromise says that the loss is one that no code can have meant.
func (l *Loss) IsPromise() bool { return l.What == "a promise" }

// Describe takes whose value it is, such as "the handler's answer".
func (l *Loss) Describe(whose string) string {
	where := "`" + l.Path + "` in " + whose
	if l.Path == "" {
		where = "The value of " + whose
	}
	return fmt.Sprintf("%s is %s, which JSON writes as %s", where, l.What, lossFixes[l.What])
}

// FindLoss takes a value and its JSON, and gives nil if nothing was lost. It runs no code of the guest's.
func FindLoss(value goja.Value, json string) *Loss {
	if !strings.Contains(json, "{}") && !strings.Contains(json, "null") {
		return nil
	}
	s := lossSearch{left: searchedObjects}
	what := s.search(value)
	if what == "" {
		return nil
	}
	slices.Reverse(s.path)
	return &Loss{Path: cut(strings.TrimPrefix(strings.Join(s.path, ""), ".")), What: what}
}

type lossSearch struct {
	left int
	// path is filled from its end, once something is found.
	path []string
}

func (s *lossSearch) search(value goja.Value) (what string) {
	object, isObject := value.(*goja.Object)
	switch {
	case !isObject && goja.IsNaN(value):
		return "NaN"
	case !isObject && goja.IsInfinity(value):
		return "Infinity"
	case !isObject || s.left == 0:
		return ""
	}
	s.left--
	shape := vm.ShapeOf(object)
	if shape.Kind == "" || object.Get("toJSON") != nil {
		return ""
	}
	for i, item := range shape.Values {
		if what = s.search(item); what != "" {
			s.path = append(s.path, shape.Accessor(i))
			return what
		}
	}
	return lostKinds[shape.Kind]
}

var lostKinds = map[string]string{
	"Promise": "a promise", "Map": "a Map", "Set": "a Set", "Error": "an Error", "ArrayBuffer": "an ArrayBuffer",
}
