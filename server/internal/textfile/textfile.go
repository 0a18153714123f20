// Package textfile reads the files that users bring to the command, each under a limit.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// ReadBytes reads a file, or stdin for "-".
func ReadBytes(name string, most int64) ([]byte, error) {
	in := os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, most+1))
	if int64(len(content)) > most {
		return nil, fmt.Errorf("%s is over %s", in.Name(), humanize.IBytes(uint64(most)))
	}
	return content, err
}

// Read is ReadBytes for UTF-8 text. It drops a byte order mark.
func Read(name string, most int64) ([]byte, error) {
	content, err := ReadBytes(name, most)
	if err == nil && !utf8.Valid(content) {
		err = fmt.Errorf("%s is not UTF-8: save it with that encoding", name)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}
