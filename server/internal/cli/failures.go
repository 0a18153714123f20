package cli

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

type failuresCommand struct {
	Service string `help:"Only this mount." placeholder:"NAME"`
	Since   string `help:"From 15m or 2d ago, or from a time. The default is all that the log keeps." placeholder:"WHEN"`
	clientFlags
}

func (f *failuresCommand) Run(ctx context.Context) error {
	request := &paddockv1.ListFailuresRequest{Service: f.Service}
	if f.Since != "" {
		since, err := parseTime(f.Since, -1)
		if err != nil {
			return err
		}
		request.Since = timestamppb.New(since)
	}
	return f.call(ctx, func(c *client) error {
		listed, err := c.Diagnosis.ListFailures(ctx, request)
		if err != nil {
			return err
		}
		if len(listed.GetGroups()) == 0 && !c.json {
			fmt.Println("no failures")
			return nil
		}
		mounts := map[string]*paddockv1.Mount{}
		for mount, err := range allMounts(ctx, c) {
			if err != nil {
				return err
			}
			mounts[mount.GetName()] = mount
		}
		return table(c, each(listed.GetGroups()), "COUNT SINCE MOUNT PLACE LAST TRACE CAUSE", func(g *paddockv1.FailureGroup) []string {
			return []string{
				fmt.Sprintf("%.0f", g.GetCount()), versionOf(g, mounts[g.GetService()]), g.GetService(), placeOf(g.GetFrame()),
				when(g.GetLastTime()), strings.Join(g.GetTraceIds()[:min(len(g.GetTraceIds()), 1)], ""), problem.Cut(g.GetDetail(), 120),
			}
		})
	})
}

// versionOf marks a group that came with the version that the mount has now.
func versionOf(group *paddockv1.FailureGroup, mount *paddockv1.Mount) string {
	switch first := group.GetFirstRef(); {
	case first == "":
		return ""
	case first == mount.GetRef():
		return "NEW in this version"
	case first == mount.GetCanary().GetRef():
		return "NEW in the canary"
	}
	return "an earlier version"
}

func placeOf(frame *paddockv1.StackFrame) string {
	if frame.GetLine() == 0 {
		return frame.GetFunction()
	}
	return fmt.Sprintf("%s:%d", frame.GetFile(), frame.GetLine())
}
