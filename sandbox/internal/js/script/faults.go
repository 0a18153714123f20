package script

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"github.com/paddock-sandbox/paddock/internal/inlinemap"
	"github.com/paddock-sandbox/paddock/internal/nodemodules"
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// missingImport is the path of an import that cannot be served.
type missingImport string

// ImportHint says what to do about an import that cannot be served.
func ImportHint(path string) string {
	if strings.HasPrefix(path, "node:") {
		return nodemodules.Hint(path)
	}
	if strings.Contains(path, ":") {
		return fmt.Sprintf("Nothing is imported from a URL or from another platform. "+
			"In place of %q, install a package with npm and import it by name.", path)
	}
	return fmt.Sprintf("A deployed module must be one file. Deploy it with `paddock deploy`, which bundles %q and its other imports.", path)
}

func buildFault(filename, text string, message api.Message) *engine.Fault {
	fault := &engine.Fault{Kind: engine.FaultBundle, Text: "SyntaxError: " + message.Text, Hint: "Correct the syntax at the place shown."}
	if path, ok := message.Detail.(missingImport); ok {
		fault.Text, fault.Hint = message.Text, ImportHint(string(path))
	} else if loaderFor(filename) == api.LoaderJS && len(api.Transform(text, api.TransformOptions{Loader: api.LoaderTS}).Errors) == 0 {
		fault.Hint = "This looks like TypeScript. Deploy it with a filename that ends in .ts."
	}
	if at := message.Location; at != nil {
		column := len(utf16.Encode([]rune(at.LineText[:min(at.Column, len(at.LineText))])))
		locate(fault, throughInlineMap(text, engine.Place{File: inlinemap.Name(filename), Line: at.Line, Column: column + 1}))
	}
	return fault
}

func locate(fault *engine.Fault, frame engine.Place) {
	fault.Text += fmt.Sprintf(" (%s:%d:%d)", frame.File, frame.Line, frame.Column)
	fault.Stack = []engine.Place{frame}
}

// throughInlineMap finds a place in the files that a bundle was made from, if it says what they are.
func throughInlineMap(text string, frame engine.Place) engine.Place {
	inline := inlinemap.Read(text)
	if inline == nil {
		return frame
	}
	// The reader finds nothing past the last segment, so one more follows it.
	inline.Mappings = countingFromOne(inline.Mappings) + ";AAAA"
	encoded, _ := json.Marshal(inline) // it has only strings and a number
	places, err := sourcemap.Parse("", encoded)
	if err != nil || !wellFormed(places, frame) {
		return frame
	}
	file, _, line, column, _ := places.Source(frame.Line, frame.Column-1)
	return engine.Place{File: file, Line: line, Column: column}
}

// wellFormed reports whether a map has the frame. The library panics on an index that the map lacks.
func wellFormed(places *sourcemap.Consumer, frame engine.Place) (found bool) {
	defer func() { _ = recover() }()
	_, _, _, _, found = places.Source(frame.Line, frame.Column-1)
	return found
}
