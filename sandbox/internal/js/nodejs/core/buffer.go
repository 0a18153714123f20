package core

import (
	"bytes"
	"unicode/utf8"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

func compareBytes(a vm.Args) any { return bytes.Compare(a.Bytes(0), a.Bytes(1)) }

func indexOfBytes(a vm.Args) any {
	if a.Bool(2) {
		return bytes.LastIndex(a.Bytes(0), a.Bytes(1))
	}
	return bytes.Index(a.Bytes(0), a.Bytes(1))
}

func isUTF8(a vm.Args) any { return utf8.Valid(a.Bytes(0)) }
