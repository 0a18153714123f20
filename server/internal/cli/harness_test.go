package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// The test binary is the command when it is started under the command's name.
func TestMain(m *testing.M) {
	if os.Args[0] == "paddock" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// shell is a user's terminal: a folder, and variables that point at a node.
type shell struct {
	*testing.T
	node  *nodetest.Node
	dir   string
	env   []string
	stdin string
	// keys, if set, is the stdin of a command in the background.
	keys *os.File
}

func newShell(t *testing.T) *shell {
	n := nodetest.Start(t)
	return &shell{T: t, node: n, dir: t.TempDir(), env: []string{"PADDOCK_URL=" + n.APIURL, "PADDOCK_TOKEN=" + n.Token}}
}

func (s *shell) write(name, content string) {
	path := filepath.Join(s.dir, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s, os.WriteFile(path, []byte(content), 0o600))
}

func (s *shell) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(s, err)
	return &exec.Cmd{Path: self, Args: append([]string{"paddock"}, args...), Dir: s.dir, Env: s.env, Stdin: strings.NewReader(s.stdin)}
}

// ok runs a command that must succeed, and returns its stdout.
func (s *shell) ok(args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	command := s.command(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(s, err, "%s", &stderr)
	return string(stdout)
}

// fails runs a command that must fail, and returns all that it printed.
func (s *shell) fails(args ...string) string {
	s.Helper()
	output, err := s.command(args...).CombinedOutput()
	require.Error(s, err, "%s", output)
	return string(output)
}

// background starts a command that runs until the test ends, and returns a view of its output.
func (s *shell) background(args ...string) (output func() string) {
	file, err := os.Create(filepath.Join(s.TempDir(), "output"))
	require.NoError(s, err)
	command := s.command(args...)
	command.Stdout, command.Stderr = file, file
	if s.keys != nil {
		command.Stdin = s.keys
	}
	require.NoError(s, command.Start())
	output = func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
	s.Cleanup(func() {
		require.NoError(s, command.Process.Signal(os.Interrupt))
		require.NoError(s, command.Wait(), output())
		require.NoError(s, file.Close())
	})
	return output
}
