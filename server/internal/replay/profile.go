package replay

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/paddock-sandbox/paddock/sandbox"
)

// Sample is some computing, and where it was done.
type Sample struct {
	Stack []sandbox.Frame
	CPU   time.Duration
}

// Profile has the samples of a replay, in order.
type Profile []Sample

// Total is all the computing that was sampled.
func (p Profile) Total() (total time.Duration) {
	for _, sample := range p {
		total += sample.CPU
	}
	return total
}

// Hottest sums by the innermost of the tenant's own lines, so that each includes the packages that it calls.
// Each sample that it gives has that one frame. The hottest comes first.
func (p Profile) Hottest() Profile {
	sums := map[sandbox.Frame]time.Duration{}
	for _, sample := range p {
		own := slices.IndexFunc(sample.Stack, func(f sandbox.Frame) bool { return !strings.Contains(f.File, "node_modules/") })
		if len(sample.Stack) > 0 {
			frame := sample.Stack[max(own, 0)]
			frame.Column, frame.Repeats = 0, 0
			sums[frame] += sample.CPU
		}
	}
	var hottest Profile
	for _, frame := range slices.SortedFunc(maps.Keys(sums), func(a, b sandbox.Frame) int { return cmp.Compare(sums[b], sums[a]) }) {
		hottest = append(hottest, Sample{Stack: []sandbox.Frame{frame}, CPU: sums[frame]})
	}
	return hottest
}

// Write writes the profile in pprof's format.
func (p Profile) Write(to io.Writer) error {
	out := &profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}}
	functions, locations := map[[2]string]*profile.Function{}, map[sandbox.Frame]*profile.Location{}
	for _, sample := range p {
		converted := &profile.Sample{Value: []int64{int64(sample.CPU)}}
		for _, frame := range sample.Stack {
			name := [2]string{cmp.Or(frame.Function, "(anonymous)"), frame.File}
			if functions[name] == nil {
				functions[name] = &profile.Function{ID: uint64(len(functions) + 1), Name: name[0], Filename: name[1]}
				out.Function = append(out.Function, functions[name])
			}
			if locations[frame] == nil {
				line := profile.Line{Function: functions[name], Line: int64(frame.Line)}
				locations[frame] = &profile.Location{ID: uint64(len(locations) + 1), Line: []profile.Line{line}}
				out.Location = append(out.Location, locations[frame])
			}
			converted.Location = append(converted.Location, locations[frame])
		}
		out.Sample = append(out.Sample, converted)
	}
	return out.Write(to)
}
