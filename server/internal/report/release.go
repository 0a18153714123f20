package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// stamps are the fields of a mount that are no settings.
var stamps = []string{"name", "etag", "effectiveLimits", "previousRef", "url", "createTime", "updateTime"}

// Release prints what a release has changed, or would change, setting by setting.
func (p *Printer) Release(released *paddockv1.ReleaseResponse, isDryRun bool) {
	changed := 0
	for _, change := range released.GetChanges() {
		before, after := settingsOf(change.GetBefore()), settingsOf(change.GetAfter())
		place := p.paint(dim, cmp.Or(change.GetAfter().GetUrl(), change.GetAfter().GetPath()))
		switch name := change.GetName(); {
		case maps.Equal(before, after):
			p.line(p.paint(plain, "  "+name+" is unchanged"), "  ", place)
			continue
		case change.GetAfter() == nil:
			p.line(p.paint(red, "- "+name+" goes, with its state"))
		case change.GetBefore() == nil:
			p.line(p.paint(green, "+ "+name+" is new"), "  ", place)
			p.settings(before, after, "")
		default:
			p.line(p.paint(yellow, "~ "+name+" changes"), "  ", place)
			p.settings(before, after, "not set")
		}
		changed++
	}
	outcome := fmt.Sprintf("released: %d of %d mounts changed", changed, len(released.GetChanges()))
	if isDryRun {
		outcome = fmt.Sprintf("dry run: %d of %d mounts would change, and nothing was stored", changed, len(released.GetChanges()))
	}
	p.line()
	p.line(outcome)
}

// settings prints those that differ. absent stands for one that is missing, or is "" if all are new.
func (p *Printer) settings(before, after map[string]string, absent string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if before[path] == after[path] {
			continue
		}
		values := cmp.Or(after[path], absent)
		if absent != "" {
			values = cmp.Or(before[path], absent) + " → " + values
		}
		p.line("    ", p.paint(plain, path+": "+values))
	}
}

// settingsOf gives the JSON of each of a mount's values by its path, such as grants.fetch.httpOut.hosts.
func settingsOf(mount *paddockv1.Mount) map[string]string {
	var tree map[string]any
	encoded, _ := protojson.Marshal(mount)
	_ = json.Unmarshal(encoded, &tree) // It was just encoded.
	for _, stamp := range stamps {
		delete(tree, stamp)
	}
	schedules, _ := tree["schedules"].([]any)
	for _, schedule := range schedules {
		delete(schedule.(map[string]any), "nextRunTime")
	}
	settings := map[string]string{}
	for name, value := range tree {
		// An empty group of settings is the same as none.
		if group, isGroup := value.(map[string]any); !isGroup || len(group) > 0 {
			flatten(settings, name, value)
		}
	}
	return settings
}

func flatten(settings map[string]string, path string, value any) {
	group, _ := value.(map[string]any)
	for name, inner := range group {
		if strings.Contains(name, ".") {
			name = fmt.Sprintf("%q", name)
		}
		flatten(settings, path+"."+name, inner)
	}
	if len(group) == 0 {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // It was just decoded.
		settings[path] = strings.TrimSpace(text.String())
	}
}
