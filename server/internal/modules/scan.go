package modules

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/archive"
	"github.com/paddock-sandbox/paddock/server/internal/bundle"
)

// maxImports bounds the different paths within packages that one source may import.
const maxImports = 256

// Scan lists, in order, the imports of these packages that code may have. Only a worker may parse a tenant's
// code, so this looks at the text alone, and also finds what is in a comment.
func (f *Folder) Scan(code *archive.Code) ([]string, error) {
	if len(f.versions) == 0 {
		return nil, nil
	}
	found := map[string]bool{}
	f.scan(code.Entry, found)
	for _, text := range code.Others {
		f.scan(text, found)
	}
	if len(found) > maxImports {
		what := fmt.Sprintf("the code imports more than %d paths of the server's packages", maxImports)
		failure := sandbox.Exceeded("module_imports", int64(len(found)), maxImports, what)
		failure.Code, failure.Hint = sandbox.CodePayloadTooLarge, "Import a package by its name alone, and not each of its parts."
		return nil, failure
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (f *Folder) scan(text []byte, found map[string]bool) {
	for from := 0; len(found) <= maxImports; {
		offset := bytes.IndexAny(text[from:], "\"'`")
		if offset < 0 {
			return
		}
		open := from + offset
		from = open + 1
		length := len(text[from:]) - len(bytes.TrimLeft(text[from:], specifierBytes))
		end := from + length
		if end == len(text) || text[end] != text[open] || !endsWithImport(text[:open]) {
			continue
		}
		if specifier := string(text[from:end]); f.offers(specifier) {
			found[specifier] = true
		}
	}
}

const specifierBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@/._-~+$"

// endsWithImport also takes the end of a comment, behind which it cannot see.
func endsWithImport(before []byte) bool {
	before = bytes.TrimRight(before, "( \t\r\n")
	return slices.ContainsFunc([]string{"from", "import", "require", "*/"}, func(word string) bool {
		return bytes.HasSuffix(before, []byte(word))
	})
}

func (f *Folder) offers(specifier string) bool {
	const longest = 255
	_, isListed := f.versions[bundle.PackageOf(specifier)]
	leaves := func(segment string) bool {
		return segment == "" || segment == "." || segment == ".." || segment == "node_modules"
	}
	return isListed && len(specifier) <= longest && !slices.ContainsFunc(strings.Split(specifier, "/"), leaves)
}
