package encoding

import (
	"encoding/base64"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/base"
)

// strictBase64 is https://infra.spec.whatwg.org/#forgiving-base64-decode.
func strictBase64(a vm.Args) any {
	text := strings.Map(func(c rune) rune {
		if c <= ' ' && strings.ContainsRune("\t\n\f\r ", c) {
			return -1
		}
		return c
	}, a.String(0))
	if len(text)%4 == 0 {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "="), "=")
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	return base.DecodeLatin1(vm.AsString(data))
}
