//go:build !nowasm

package webassembly

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"github.com/tetratelabs/wazero/api"
)

// This file reads and writes as much of https://webassembly.github.io/spec/core/binary as wazero does not show.
// It need not validate, since wazero sees every module too.

const preamble = "\x00asm\x01\x00\x00\x00"

const (
	customSection, typeSection, importSection, functionSection = 0, 1, 2, 3
	tableSection, memorySection, globalSection, exportSection  = 4, 5, 6, 7
	codeSection                                                = 10
)

const funcref api.ValueType = 0x70

type kind byte

const (
	functionKind kind = iota
	tableKind
	memoryKind
	globalKind
)

func (k kind) String() string { return [...]string{"function", "table", "memory", "global"}[k] }

type signature struct{ params, results []api.ValueType }

type importEntry struct {
	module, name string
	kind         kind
	// descriptor is the import's type, as it is encoded.
	descriptor []byte
}

type exportEntry struct {
	name  string
	kind  kind
	index uint32
}

// module is a binary, with what it declares.
type module struct {
	// binary has its imports renamed. wazero takes all that is imported under one module's name from one
	// instance, so functions come from hostName, and each other import from a name of its own.
	binary  []byte
	types   []signature
	imports []importEntry
	exports []exportEntry
	// tables has the type of each table's elements.
	tables []api.ValueType
	custom map[string][][]byte
}

const (
	hostName = "host"
	// onlyExport is the name under which a module that is made here exports its one thing.
	onlyExport = "it"
)

var errMalformed = errors.New("the module is malformed, or uses a feature that is not supported")

func readModule(source []byte) (*module, error) {
	rest, ok := bytes.CutPrefix(source, []byte(preamble))
	if !ok {
		return nil, errors.New("the bytes do not start as a WebAssembly module does")
	}
	m, file := &module{binary: []byte(preamble), custom: map[string][][]byte{}}, &reader{rest: rest}
	for len(file.rest) > 0 {
		id, content := file.byte(), file.sized()
		r := &reader{rest: content}
		switch id {
		case customSection:
			name := string(r.sized())
			m.custom[name] = append(m.custom[name], r.rest)
		case typeSection:
			r.each(func() {
				r.byte()
				m.types = append(m.types, signature{r.sized(), r.sized()})
			})
		case importSection:
			r.each(func() { m.readImport(r) })
			content = append(m.renamedImports(), r.rest...)
		case tableSection:
			r.each(func() { m.readTable(r) })
		case exportSection:
			r.each(func() { m.exports = append(m.exports, exportEntry{string(r.sized()), r.kind(), r.number()}) })
		}
		if file.failed || r.failed {
			return nil, errMalformed
		}
		m.binary = append(m.binary, section(id, content)...)
	}
	return m, nil
}

func (m *module) readImport(r *reader) {
	entry := importEntry{module: string(r.sized()), name: string(r.sized()), kind: r.kind()}
	start := r.rest
	switch entry.kind {
	case functionKind:
		r.number()
	case tableKind:
		m.readTable(r)
	case memoryKind:
		r.skipLimits()
	case globalKind:
		r.take(2)
	}
	entry.descriptor = start[:len(start)-len(r.rest)]
	m.imports = append(m.imports, entry)
}

func (m *module) readTable(r *reader) {
	m.tables = append(m.tables, r.byte())
	r.skipLimits()
}

func (m *module) renamedImports() []byte {
	entries := make([][]byte, len(m.imports))
	for i, entry := range m.imports {
		if entry.kind == functionKind {
			entries[i] = entry.encodeAs(hostName, strconv.Itoa(i))
		} else {
			entries[i] = entry.encodeAs(strconv.Itoa(i), onlyExport)
		}
	}
	return vector(entries...)
}

func (e importEntry) encodeAs(module, name string) []byte {
	return slices.Concat(sized([]byte(module)), sized([]byte(name)), []byte{byte(e.kind)}, e.descriptor)
}

// reader gives zeros once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) take(size uint32) []byte {
	if uint64(size) > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (r *reader) kind() kind {
	if k := kind(r.byte()); k <= globalKind {
		return k
	}
	r.fail()
	return 0
}

func (r *reader) number() uint32 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 || value>>32 > 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return uint32(value)
}

func (r *reader) sized() []byte { return r.take(r.number()) }

func (r *reader) skipLimits() {
	hasMaximum := r.byte()&1 != 0
	r.number()
	if hasMaximum {
		r.number()
	}
}

func (r *reader) each(read func()) {
	for left := r.number(); left > 0 && !r.failed; left-- {
		read()
	}
}

func number(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func sized(content []byte) []byte { return append(number(len(content)), content...) }

func vector(items ...[]byte) []byte { return append(number(len(items)), slices.Concat(items...)...) }

func section(id byte, content []byte) []byte { return append([]byte{id}, sized(content)...) }

func export(name string, k kind, index int) []byte {
	return slices.Concat(sized([]byte(name)), []byte{byte(k)}, number(index))
}

// exporting makes a module that has one thing, declared in a section, and exports it.
func exporting(k kind, id byte, declaration []byte) []byte {
	return slices.Concat([]byte(preamble), section(id, vector(declaration)), section(exportSection, vector(export(onlyExport, k, 0))))
}
