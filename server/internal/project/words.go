package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// This file knows which words a project file may have, and which was meant by one that it may not.

var mountSchema = (*pb.Mount)(nil).ProtoReflect().Descriptor()

// releaseFields are the fields of a mount that a release decides, with what to do instead.
var releaseFields = map[string]string{
	"ref":    `name the code's file in "entry"`,
	"canary": "start one with `paddock deploy FILE --canary PERCENT`",
	"etag":   "take it out",
}

// otherWords has what other platforms' files, and the command's flags, call a mount's settings.
var otherWords = map[string]string{
	"main": "entry", "file": "entry", "handler": "entry", "entrypoint": "entry", "route": "path", "public": "access",
	"vars": "config", "env": "config", "environment": "config", "cron": "schedules", "crons": "schedules", "triggers": "schedules",
	"allow": "grants", "permissions": "grants",
}

func isFreeForm(message protoreflect.MessageDescriptor) bool {
	return message.ParentFile().Package() == "google.protobuf"
}

func isOutput(field protoreflect.FieldDescriptor) bool {
	behaviours := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviours, annotations.FieldBehavior_OUTPUT_ONLY)
}

func isSetting(field protoreflect.FieldDescriptor) bool {
	return !isOutput(field) && (field.Parent() != mountSchema || releaseFields[field.JSONName()] == "")
}

// settingNamed takes both spellings, as the API does. It gives nil for a name that a file may not have.
func settingNamed(of protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	field := of.Fields().ByJSONName(name)
	if field == nil {
		field = of.Fields().ByTextName(name)
	}
	if field == nil || !isSetting(field) {
		return nil
	}
	return field
}

func settingsOf(message protoreflect.MessageDescriptor) (names []string) {
	if message == mountSchema {
		names = []string{"entry", "node"}
	}
	for i := range message.Fields().Len() {
		if field := message.Fields().Get(i); isSetting(field) {
			names = append(names, field.JSONName())
		}
	}
	return names
}

func unknownAtTop(name string) string {
	if likely(name, []string{"mounts"}) != "" {
		return fmt.Sprintf(`there is no setting %q. Did you mean "mounts"?`, name)
	}
	return fmt.Sprintf("there is no setting %.100q at the top of the file. All settings go into a mount: %s", name, example)
}

func unknownSetting(of protoreflect.MessageDescriptor, name string) string {
	if instead := releaseFields[name]; of == mountSchema && instead != "" {
		return fmt.Sprintf("%q is no setting of a project: %s", name, instead)
	}
	if of.Fields().ByJSONName(name) != nil {
		return fmt.Sprintf("%q is set by Paddock: take it out", name)
	}
	unknown, known := fmt.Sprintf("there is no setting %.100q", name), settingsOf(of)
	word := likely(name, known)
	if word == "" && of == mountSchema {
		word = otherWords[strings.ToLower(name)]
	}
	if word != "" {
		return fmt.Sprintf("%s. Did you mean %q?", unknown, word)
	}
	for _, setting := range known {
		field := settingNamed(of, setting)
		if field != nil && field.Message() != nil && settingNamed(field.Message(), name) != nil {
			return fmt.Sprintf("%s here. It belongs inside %q", unknown, setting)
		}
	}
	return fmt.Sprintf("%s. Here there are: %s", unknown, strings.Join(known, ", "))
}

// likely gives the word that a name is a slip for, or "".
func likely(name string, words []string) (best string) {
	const longest = 100
	if len(name) > longest {
		return ""
	}
	name = strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	least := min(2, len(name)/2) + 1
	for _, word := range words {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(word))
		// A limit is easily written without its unit.
		if lower := strings.ToLower(word); lower == name+"ms" || lower == name+"bytes" {
			distance = 1
		}
		if distance < least {
			best, least = word, distance
		}
	}
	return best
}
