// Package project reads a project's folder: paddock.json, and the secrets of .env. It knows no server and no bundler.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/textfile"
)

// FileName is the name of the file that makes a folder a project.
const FileName = "paddock.json"

const (
	maxFileBytes = 1 << 20
	maxMounts    = 256
)

// Project is a paddock.json that has been read.
type Project struct {
	// File is its absolute path.
	File string
	// Mounts are in the file's order.
	Mounts []Mount

	text []byte
	// offsets has the place of each setting, by its path as the API's errors spell it: mounts["shop"].limits.cpuMs.
	offsets map[string]int
}

// Mount is a mount and the code to bundle for it.
type Mount struct {
	Name string
	// Entry is an absolute path.
	Entry string
	Node  bool
	// Settings has a path, and no ref.
	Settings *pb.Mount
}

// ErrNone is the error of Find when no folder has the file.
var ErrNone = errors.New("there is no " + FileName + " in this folder or above it")

// Find gives the project file of a folder, or of the nearest folder above it that has one.
func Find(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	for {
		if file := In(folder); file != "" {
			return file, nil
		}
		if folder == filepath.Dir(folder) {
			return "", ErrNone
		}
		folder = filepath.Dir(folder)
	}
}

// In gives the project file of just this folder, or "". Its name may be in any letter case, as macOS would have it.
func In(folder string) (file string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has none
	for _, entry := range entries {
		// The list is sorted, so the name in lower case comes last and wins.
		if strings.EqualFold(entry.Name(), FileName) {
			file = filepath.Join(folder, entry.Name())
		}
	}
	return file
}

// Load reads a project file. A mistake in it is a [*Mistake].
func Load(file string) (*Project, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Read(file, maxFileBytes)
	if err != nil {
		return nil, err
	}
	// A comment in the last line needs its line break.
	p := &Project{File: file, text: append(text, '\n'), offsets: map[string]int{}}
	return p, p.decode()
}

// Mistake is something wrong at one line of a project file.
type Mistake struct {
	File string
	Line int
	What string
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.What) }

// MountPath is the path of a mount's settings, for [Project.MistakeIn].
func MountPath(name string) string { return fmt.Sprintf("mounts[%q]", name) }

// MistakeIn places a mistake at a setting, or at the nearest one around it that the file has.
func (p *Project) MistakeIn(path, format string, args ...any) *Mistake {
	for path != "" && p.offsets[path] == 0 {
		path = path[:len(path)-1]
	}
	return p.mistakeAt(p.offsets[path], format, args...)
}

func (p *Project) mistakeAt(offset int, format string, args ...any) *Mistake {
	return p.mistakeOn(p.lineOf(offset), fmt.Sprintf(format, args...))
}

func (p *Project) mistakeOn(line int, what string) *Mistake {
	return &Mistake{File: filepath.Base(p.File), Line: line, What: what}
}

func (p *Project) lineOf(offset int) int { return 1 + bytes.Count(p.text[:offset], []byte("\n")) }
