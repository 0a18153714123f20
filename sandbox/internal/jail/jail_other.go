//go:build !linux || !(amd64 || arm64)

package jail

import "runtime"

func confine() []string {
	reason := ": not on " + runtime.GOOS + "/" + runtime.GOARCH
	return []string{"Landlock" + reason, "seccomp" + reason}
}
