package ecmascript

import (
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// mendDates has Date.parse and new Date read the spellings that V8 does. goja still reads the ISO format.
func mendDates(r *realm.Realm) {
	respell := func(args []goja.Value) []goja.Value {
		if len(args) == 0 || !goja.IsString(args[0]) {
			return args
		}
		text := args[0].String()
		if looksLikeISO(text) {
			return []goja.Value{r.VM.ToValue(strings.ToUpper(text))}
		}
		spelling := "invalid"
		if moment, ok := parseLooseDate(text); ok {
			spelling = isoFormat(moment)
		}
		return []goja.Value{r.VM.ToValue(spelling)}
	}
	vm.WrapCall(builtin(r.VM, "Date", "parse"), func(original vm.Builtin, call goja.FunctionCall) goja.Value {
		return original(goja.FunctionCall{Arguments: respell(call.Arguments)})
	})
	vm.WrapConstruct(r.VM.Get("Date"), func(original vm.Construct, args []goja.Value, newTarget *goja.Object) *goja.Object {
		if len(args) == 1 {
			args = respell(args)
		}
		return original(args, newTarget)
	})
}

// looksLikeISO reports whether a text is a year, then perhaps a month and a day, and then nothing or a T.
func looksLikeISO(text string) bool {
	date, _, _ := strings.Cut(strings.ToUpper(text), "T")
	shape := strings.Map(func(c rune) rune {
		if c >= '0' && c <= '9' {
			return '0'
		}
		return c
	}, date)
	for _, year := range []string{"0000", "+000000", "-000000"} {
		if shape == year || shape == year+"-00" || shape == year+"-00-00" {
			return true
		}
	}
	return false
}

func isoFormat(moment time.Time) string {
	return fmt.Sprintf("%+07d", moment.Year()) + moment.Format("-01-02T15:04:05.000Z")
}
