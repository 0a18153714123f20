package bundle

import "github.com/paddock-sandbox/paddock/internal/inlinemap"

// Sources returns the files that a deployed script was made from, by the names that stacks use.
func Sources(filename, script string) map[string]string {
	inline := inlinemap.Read(script)
	if inline == nil {
		return map[string]string{inlinemap.Name(filename): script}
	}
	// The bundle itself is left out. Its name may be that of one of its sources, whose lines are other ones.
	files := map[string]string{}
	for i, name := range inline.Sources[:min(len(inline.Sources), len(inline.SourcesContent))] {
		files[name] = inline.SourcesContent[i]
	}
	return files
}
