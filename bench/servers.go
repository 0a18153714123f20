package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
)

const token = "operator-token-for-benchmarks"

var ctx = context.Background()

type server struct {
	pid          int
	api, gateway string
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// launch starts a process for the rest of the measurement, and waits until ready answers.
func (b *bench) launch(ready, name string, args ...string) int {
	command := exec.Command(name, args...)
	command.Stderr = os.Stderr
	check(command.Start())
	b.cleanups = append(b.cleanups, func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	for range 200 {
		if response, err := http.Get(ready); err == nil {
			check(response.Body.Close())
			return command.Process.Pid
		}
		time.Sleep(50 * time.Millisecond)
	}
	panic(name + " did not start")
}

func (b *bench) serve(flags ...string) *server { return b.serveWith(*binary, flags...) }

func (b *bench) serveWith(program string, flags ...string) *server {
	listen, gateway := freeAddress(), freeAddress()
	args := []string{
		"serve", "--data", b.scratch(), "--listen", listen, "--gateway", gateway,
		"--operator-token", token, "--require-jail", "--log-level=error",
	}
	pid := b.launch("http://"+listen+"/readyz", program, append(args, flags...)...)
	return &server{pid: pid, api: "http://" + listen, gateway: "http://" + gateway}
}

func (s *server) client(tenant string) *paddock.Client {
	return paddock.New(paddock.Config{URL: s.api, Token: token, Tenant: tenant, Attempts: 1})
}

// mount puts code on a tenant's path /h, public.
func (s *server) mount(tenant string, code []byte, reuse bool) {
	s.mountWith(tenant, code, &paddockv1.Mount{Reuse: reuse})
}

func (s *server) mountWith(tenant string, code []byte, settings *paddockv1.Mount) {
	client := s.client(tenant)
	must(client.Tenants.PutTenant(ctx, &paddockv1.PutTenantRequest{Settings: new(paddockv1.Tenant)}))
	settings.Path, settings.Access = "/h", "public"
	settings.Ref = must(client.Deploy(ctx, "h", paddock.Bundle{Content: code})).GetRef()
	must(client.Mounts.PutMount(ctx, &paddockv1.PutMountRequest{Name: "h", Mount: settings}))
}

// upstream is a host for handlers to call, which answers after a delay. It also gives the grants that reach it.
func (b *bench) upstream(delay time.Duration) (url string, grants map[string]*paddockv1.Grant) {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(delay)
		fmt.Fprint(w, `{"ok": true}`)
	}))
	b.cleanups = append(b.cleanups, host.Close)
	kind := &paddockv1.Grant_HttpOut{HttpOut: &paddockv1.HttpOutGrant{Hosts: []string{host.URL}}}
	return host.URL, map[string]*paddockv1.Grant{"fetch": {Kind: kind}}
}

// memory is the proportional set size of the server and its workers together, in MiB.
func (s *server) memory() (total float64) {
	for _, pid := range append(s.workers(), s.pid) {
		total += mebibytes(pid, "smaps_rollup", "Pss")
	}
	return total
}

// endWorkers kills the server's workers, and waits for it to start its spares again.
func (s *server) endWorkers() {
	for _, pid := range s.workers() {
		_ = must(os.FindProcess(pid)).Kill()
	}
	time.Sleep(time.Second)
}

func (s *server) workers() (pids []int) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if field(file, "PPid") == s.pid {
			pids = append(pids, field(file, "Pid"))
		}
	}
	return pids
}

// field reads a number from a file of /proc's. It is 0 if the process has gone.
func field(file, name string) (value int) {
	text, _ := os.ReadFile(file)
	_, after, _ := strings.Cut(string(text), "\n"+name+":")
	_, _ = fmt.Sscan(after, &value)
	return value
}

func mebibytes(pid int, file, name string) float64 {
	return float64(field(fmt.Sprintf("/proc/%d/%s", pid, file), name)) / 1024
}

func (b *bench) workerd(handler []byte) *server {
	dir, address := b.scratch(), freeAddress()
	for name, content := range map[string][]byte{
		"handler.js": handler, "loader.js": script("../loader"), "workerd.capnp": must(os.ReadFile("bench/workerd.capnp")),
	} {
		check(os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	// The package's own script would put Node between this process and the server.
	program := must(filepath.Glob("bench/node_modules/@cloudflare/workerd-*/bin/workerd"))[0]
	pid := b.launch("http://"+address+"/reuse", program, "serve", dir+"/workerd.capnp", "--experimental", "--socket-addr", "http="+address)
	return &server{pid: pid, gateway: "http://" + address}
}

// script bundles one of handlers/, the same for both servers.
func script(name string) []byte {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{"bench/handlers/" + name + ".ts"}, Bundle: true, Format: api.FormatESModule,
		Conditions: []string{"worker"}, External: []string{"handler"}, LogLevel: api.LogLevelError,
	})
	return result.OutputFiles[0].Contents
}

func (b *bench) compile(compiler string, args ...string) []byte {
	output := b.scratch() + "/h.wasm"
	command := exec.Command(compiler, append(append(args[:1:1], "-o", output), args[1:]...)...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	check(command.Run())
	return must(os.ReadFile(output))
}

func (b *bench) fromC(file string) []byte {
	return b.compile("clang", "--target=wasm32-wasi", "-O2", "-s", file)
}
