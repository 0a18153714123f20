package main

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// layers lists the folders from the bottom up. A file imports from its own folder and from lower layers.
var layers = [][]string{
	{"web/base"},
	{"web/dom", "web/url", "web/crypto", "web/intl", "web/logging", "web/ecmascript", "web/webassembly"},
	{"web/streams"},
	{"web/encoding", "web/compression", "web/file"},
	{"web/fetch", "web/messaging"},
	{"web/sockets"},
	{"nodejs/core"},
	{"nodejs/text", "nodejs/timing", "nodejs/util", "nodejs/stream"},
	{"nodejs/crypto", "nodejs/zlib"},
	{"nodejs/net"},
	{"nodejs/http", "nodejs/machine"},
}

var importStatement = regexp.MustCompile(`(?m)^(?:import|export) (type )?(?:[^;"]*\bfrom )?"([^"]+)";`)

func layerOf(file string) int {
	return slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, path.Dir(file)) })
}

// resolve gives the file that an import names, or "" if there is none.
func resolve(importer, specifier string, sources map[string]string) string {
	for _, extension := range []string{".ts", ".d.ts"} {
		file := path.Join(path.Dir(importer), specifier) + extension
		if _, exists := sources[file]; exists {
			return file
		}
	}
	return ""
}

// checkImports holds every import to the layers. Only those of values can close a cycle, since types are erased.
func checkImports(sources map[string]string) error {
	files := slices.Sorted(maps.Keys(sources))
	needs := map[string][]string{}
	for _, file := range files {
		if layerOf(file) < 0 {
			return fmt.Errorf("%s is in no layer: add its folder to generate/imports.go", file)
		}
		for _, statement := range importStatement.FindAllStringSubmatch(sources[file], -1) {
			onlyTypes, imported := statement[1] != "", resolve(file, statement[2], sources)
			switch {
			case imported == "":
				return fmt.Errorf("%s imports %q, which does not exist", file, statement[2])
			case path.Dir(imported) != path.Dir(file) && layerOf(imported) >= layerOf(file):
				return fmt.Errorf("%s imports %s, which is not in a lower layer", file, imported)
			case !onlyTypes:
				needs[file] = append(needs[file], imported)
			}
		}
	}
	cleared := map[string]bool{}
	for _, file := range files {
		if cycle := findCycle([]string{file}, needs, cleared); cycle != nil {
			return fmt.Errorf("these imports form a cycle: %s", strings.Join(cycle, " → "))
		}
	}
	return nil
}

// findCycle follows the imports of a trail's last file. It notes in cleared each file that leads to no cycle.
func findCycle(trail []string, needs map[string][]string, cleared map[string]bool) []string {
	file := trail[len(trail)-1]
	if first := slices.Index(trail, file); first < len(trail)-1 {
		return trail[first:]
	}
	if cleared[file] {
		return nil
	}
	for _, imported := range needs[file] {
		if cycle := findCycle(append(trail, imported), needs, cleared); cycle != nil {
			return cycle
		}
	}
	cleared[file] = true
	return nil
}
