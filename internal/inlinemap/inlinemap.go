// Package inlinemap reads the source map at the end of a script, and has the one rule for the names
// of its files. The engine puts those names in stacks, and the command looks up sources by them.
package inlinemap

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"path"
	"strings"
)

// Map is a source map whose Sources are the names that stacks use.
type Map struct {
	Version        int      `json:"version"`
	Sources        []string `json:"sources"`
	SourcesContent []string `json:"sourcesContent,omitempty"`
	Names          []string `json:"names"`
	Mappings       string   `json:"mappings"`
}

// Read returns nil if a script has no inline map, or one that is malformed.
func Read(script string) *Map {
	start := strings.LastIndex(script, "//# sourceMappingURL=data:")
	if start < 0 {
		return nil
	}
	line, _, _ := strings.Cut(script[start:], "\n")
	_, encoded, _ := strings.Cut(line, ";base64,")
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	var parsed struct {
		Map
		SourceRoot string `json:"sourceRoot"`
	}
	if err != nil || json.Unmarshal(decoded, &parsed) != nil {
		return nil
	}
	for i, source := range parsed.Sources {
		parsed.Sources[i] = NameOfURL(prefixOf(parsed.SourceRoot) + source)
	}
	return &parsed.Map
}

// prefixOf reads a sourceRoot as esbuild does, which drops what follows its last slash.
func prefixOf(root string) string {
	if root == "" || strings.Contains(root, "/") {
		return root[:strings.LastIndexByte(root, '/')+1]
	}
	return root + "/"
}

// NameOfURL gives the name of one of a map's sources, which are written as URLs.
func NameOfURL(source string) string {
	source = strings.TrimPrefix(source, "file:///")
	if unescaped, err := url.PathUnescape(source); err == nil {
		source = unescaped
	}
	return Name(source)
}

// Name gives the name of a file: its path at its shortest and with no slash in front, unless it has a scheme.
func Name(file string) string {
	if file == "" || strings.Contains(file, ":") {
		return file
	}
	return strings.TrimPrefix(path.Clean(file), "/")
}
