package cli

import (
	"bytes"
	"fmt"
	"os"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/replay"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

const (
	profileFile   = "replay.pprof"
	shownHotLines = 10
)

func printProfile(profile replay.Profile, sources report.Sources) {
	fmt.Fprintln(os.Stderr)
	if len(profile) == 0 {
		fmt.Fprintln(os.Stderr, "The handler computed too briefly for a profile, whose samples are about 10 ms apart.")
	}
	hottest := profile.Hottest()
	for _, line := range hottest[:min(len(hottest), shownHotLines)] {
		frame := line.Stack[0]
		place := &paddockv1.StackFrame{Function: frame.Function, File: frame.File, Line: uint32(frame.Line)}
		report.To(os.Stderr).HotLine(place, line.CPU, profile.Total(), sources)
	}
	var content bytes.Buffer
	err := profile.Write(&content)
	if err == nil {
		err = os.WriteFile(profileFile, content.Bytes(), 0o600)
	}
	if err != nil {
		printError(err)
		return
	}
	fmt.Fprintf(os.Stderr, "For the whole profile: go tool pprof -http : %s\n", profileFile)
}
