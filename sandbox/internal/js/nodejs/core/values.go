package core

import (
	"reflect"

	"github.com/dop251/goja"
	"golang.org/x/net/idna"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

func isProxy(a vm.Args) any { return a.Argument(0).ExportType() == reflect.TypeFor[goja.Proxy]() }

// punycode takes (encode, domain).
func punycode(a vm.Args) any {
	if a.Bool(0) {
		return vm.Result(idna.Punycode.ToASCII(a.String(1)))
	}
	return vm.Result(idna.Punycode.ToUnicode(a.String(1)))
}
