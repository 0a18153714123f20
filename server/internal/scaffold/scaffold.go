// Package scaffold writes a new project from a template.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/paddock-sandbox/paddock"
	"github.com/paddock-sandbox/paddock/server/internal/project"
)

// SupportFolder has the files of a project that come from the command, and that nobody edits.
const SupportFolder = ".paddock"

// templates has a folder for each template, and "common" with what all of them have. A name that starts with "dot-"
// or ends with ".txt" would otherwise be obeyed by this repository's own tools.
//
//go:embed templates
var templates embed.FS

// Init overwrites nothing. It refuses a folder that has one of the template's own files, and keeps any other file.
func Init(folder, template string) (written, kept []string, err error) {
	if file := project.In(folder); file != "" {
		return nil, nil, fmt.Errorf("%s is there already, so nothing was written", file)
	}
	files := filesOf(template)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return nil, nil, fmt.Errorf("%s is there already, so nothing was written: move it, or name another folder",
				filepath.Join(folder, name))
		}
	}
	maps.Copy(files, filesOf("common"))
	maps.Copy(files, supportFiles())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch err := write(filepath.Join(folder, name), files[name], os.O_EXCL); {
		case errors.Is(err, fs.ErrExist):
			kept = append(kept, name)
		case err != nil:
			return nil, nil, err
		default:
			written = append(written, name)
		}
	}
	return written, kept, nil
}

// Renew brings a project's support folder up to this release.
func Renew(folder string) error {
	for name, content := range supportFiles() {
		if err := write(filepath.Join(folder, name), content, os.O_TRUNC); err != nil {
			return err
		}
	}
	return nil
}

func filesOf(template string) map[string][]byte {
	files, root := map[string][]byte{}, "templates/"+template
	// Embedded files can always be read.
	_ = fs.WalkDir(templates, root, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			name := strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), ".txt")
			files[strings.Replace(name, "dot-", ".", 1)], _ = templates.ReadFile(path)
		}
		return nil
	})
	return files
}

func supportFiles() map[string][]byte {
	read := func(path string) []byte {
		content, _ := paddock.Files.ReadFile(path)
		return content
	}
	// Node runs a test's helper as it is, and so needs it without types.
	helper := api.Transform(string(read("sdk/ts/src/throwaway.ts")), api.TransformOptions{Loader: api.LoaderTS})
	return map[string][]byte{
		SupportFolder + "/guest.d.ts":  read("sdk/guest/index.d.ts"),
		SupportFolder + "/files.d.ts":  read("sdk/guest/files.d.ts"),
		SupportFolder + "/schema.json": read("gen/paddock.schema.json"),
		SupportFolder + "/testing.mjs": helper.Code,
	}
}

func write(path string, content []byte, ifItExists int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|ifItExists, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
