package bundle

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Sources returns the files that a deployed script was made from, by the names that stacks use.
func Sources(filename, script string) map[string]string {
	const comment = "//# sourceMappingURL=data:"
	files := map[string]string{filename: script}
	start := strings.LastIndex(script, comment)
	if start < 0 {
		return files
	}
	line, _, _ := strings.Cut(script[start:], "\n")
	_, encoded, _ := strings.Cut(line, "base64,")
	decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	var sourceMap struct{ Sources, SourcesContent []string }
	if json.Unmarshal(decoded, &sourceMap) != nil {
		return files
	}
	// The bundle's name may be that of one of its sources, whose lines are other ones.
	clear(files)
	for i, name := range sourceMap.Sources[:min(len(sourceMap.Sources), len(sourceMap.SourcesContent))] {
		files[name] = sourceMap.SourcesContent[i]
	}
	return files
}
