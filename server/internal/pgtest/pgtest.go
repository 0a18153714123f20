// Package pgtest gives tests databases on a real PostgreSQL: the one at PADDOCK_TEST_DATABASE_URL,
// or one that it starts on loopback from the installed binaries.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

var (
	server = sync.OnceValues(findOrStart)
	stop   = func() {}

	errNotInstalled = errors.New("PostgreSQL is not installed: install it, or set PADDOCK_TEST_DATABASE_URL")
)

// Main runs a package's tests, and then stops the server if they started one. Call it from TestMain.
func Main(m *testing.M) {
	defer func() { stop() }()
	m.Run()
}

// Database makes an empty database for one test, and returns its URL. Without PostgreSQL it skips
// the test, or fails it if the variable CI is set.
func Database(t testing.TB) string {
	t.Helper()
	address, err := server()
	if errors.Is(err, errNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	name := "paddock_test_" + strings.ToLower(rand.Text())
	require.NoError(t, Exec(address, "CREATE DATABASE "+name))
	t.Cleanup(func() { require.NoError(t, Exec(address, "DROP DATABASE "+name+" WITH (FORCE)")) })
	u, err := url.Parse(address)
	require.NoError(t, err)
	u.Path = name
	return u.String()
}

// Exec runs statements on a connection of their own.
func Exec(address, statements string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return errors.Join(err, conn.Close(ctx))
}

func findOrStart() (string, error) {
	if address := os.Getenv("PADDOCK_TEST_DATABASE_URL"); address != "" {
		return address, nil
	}
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		return "", errNotInstalled
	}
	dir, err := os.MkdirTemp("", "paddock-postgres-")
	if err != nil {
		return "", err
	}
	stop = func() { _ = os.RemoveAll(dir) }
	owner, err := ownerFor(dir)
	if err != nil {
		return "", err
	}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(filepath.Dir(initdb), name), append([]string{"-D", dir}, args...)...)
		c.Dir, c.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return c
	}
	create := command("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := create.CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w: %s", err, output)
	}
	port, err := freePort()
	if err != nil {
		return "", err
	}
	postgres := command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-N", "300")
	if err := postgres.Start(); err != nil {
		return "", err
	}
	stop = func() {
		_ = postgres.Process.Signal(syscall.SIGQUIT)
		_ = postgres.Wait()
		_ = os.RemoveAll(dir)
	}
	address := "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable"
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := Exec(address, "SELECT 1"); err == nil || time.Now().After(deadline) {
			return address, err
		}
	}
}

// ownerFor gives the folder to another user when the tests run as root, which PostgreSQL refuses.
func ownerFor(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, errUID := strconv.Atoi(nobody.Uid)
	gid, errGID := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(errUID, errGID, os.Chown(dir, uid, gid))
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
