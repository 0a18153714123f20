// Command generate compiles each module in src to a script in gen, which evaluates to a function
// from require to the module's exports. Run it with go generate.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

var (
	exportClause = regexp.MustCompile(`(?m)^export \{([^}]*)\};\n`)
	renamed      = regexp.MustCompile(`(\w+) as (\w+)`)
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	sources, err := filepath.Glob("src/*.ts")
	if err != nil {
		return err
	}
	scripts := map[string]string{}
	for _, source := range sources {
		if module := strings.TrimSuffix(filepath.Base(source), ".ts"); !strings.Contains(module, ".") { // no tests or typings
			if scripts[module], err = compile(source); err != nil {
				return fmt.Errorf("%s: %w", source, err)
			}
		}
	}
	if err := errors.Join(os.RemoveAll("gen"), os.Mkdir("gen", 0o755)); err != nil {
		return err
	}
	for module, script := range scripts {
		if err := os.WriteFile(filepath.Join("gen", module+".js"), []byte(script), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// compile takes two passes, because esbuild's own CommonJS exports are getters, which are slow to
// define. The first gathers the exports in one clause, which becomes an object literal. The second
// turns each use of an import into a property read, which is what makes imports lazy.
func compile(source string) (string, error) {
	module := api.Build(api.BuildOptions{
		EntryPoints: []string{source},
		Format:      api.FormatESModule,
		Target:      api.ES2023,
		Supported:   map[string]bool{"async-generator": false},
		LogLevel:    api.LogLevelWarning,
	})
	if len(module.Errors) > 0 {
		return "", errors.New(module.Errors[0].Text)
	}
	code, exports := string(module.OutputFiles[0].Contents), ""
	if clause := exportClause.FindStringSubmatch(code); clause != nil {
		code, exports = strings.Replace(code, clause[0], "", 1), renamed.ReplaceAllString(clause[1], "$2: $1")
	}
	script := api.Transform(code+"__exports({"+exports+"});", api.TransformOptions{Format: api.FormatCommonJS})
	if len(script.Errors) > 0 {
		return "", errors.New(script.Errors[0].Text)
	}
	body := strings.NewReplacer(`require("./`, `require("`, "__exports(", "return (").Replace(string(script.Code))
	return fmt.Sprintf("// Code generated from %s by go generate. DO NOT EDIT.\n(function (require) {\n%s})\n", source, body), nil
}
