package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const (
	maxNesting = 1000
	example    = `{"mounts": {"app": {"entry": "src/app.ts"}}}`
)

func (p *Project) decode() error {
	root, err := p.parse()
	if err != nil {
		return err
	}
	top, err := p.membersOf(root, "the file")
	if err != nil {
		return err
	}
	for _, member := range top {
		switch member.name {
		case "$schema":
		case "mounts":
			p.offsets["mounts"] = member.offset
			err = p.decodeMounts(member.value)
		default:
			err = p.mistakeAt(member.offset, "%s", unknownAtTop(member.name))
		}
		if err != nil {
			return err
		}
	}
	if len(p.Mounts) == 0 {
		return p.MistakeIn("mounts", "there are no mounts. The least is %s", example)
	}
	return nil
}

// parse gives standard JSON in which all is still at its offset.
func (p *Project) parse() (hujson.Value, error) {
	// The parser recurses without a bound of its own.
	depth := 0
	for offset, c := range p.text {
		if c == '[' || c == '{' {
			depth++
		} else if (c == ']' || c == '}') && depth > 0 {
			depth--
		}
		if depth > maxNesting {
			return hujson.Value{}, p.mistakeAt(offset, "brackets are nested more than %d deep", maxNesting)
		}
	}
	root, err := hujson.Parse(bytes.Clone(p.text))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return root, p.mistakeAt(len(bytes.TrimSpace(p.text)), "the file ends too early: a value, a bracket or a quote is missing")
	}
	if err != nil {
		// Only the error's text has the line.
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)
		return root, p.mistakeOn(line, "this is not JSON: "+problem.Cut(errors.Unwrap(err).Error(), 200))
	}
	root.Standardize()
	return root, nil
}

type member struct {
	name   string
	offset int
	value  hujson.Value
}

func (p *Project) membersOf(value hujson.Value, what string) ([]member, error) {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return nil, p.mistakeAt(value.StartOffset, "%s must be an object, in { }", what)
	}
	members := make([]member, len(object.Members))
	first := map[string]int{}
	for i, m := range object.Members {
		name, offset := m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset
		if first[name] != 0 {
			return nil, p.mistakeAt(offset, "%.100q is there twice: the first is on line %d", name, p.lineOf(first[name]))
		}
		members[i], first[name] = member{name, offset, m.Value}, offset
	}
	return members, nil
}

func (p *Project) decodeMounts(value hujson.Value) error {
	mounts, err := p.membersOf(value, `"mounts"`)
	if err != nil {
		return err
	}
	if len(mounts) > maxMounts {
		return p.mistakeAt(mounts[maxMounts].offset, "a project may have at most %d mounts", maxMounts)
	}
	for _, named := range mounts {
		p.offsets[MountPath(named.name)] = named.offset
		mount, err := p.decodeMount(named)
		if err != nil {
			return err
		}
		p.Mounts = append(p.Mounts, mount)
	}
	return nil
}

func (p *Project) decodeMount(named member) (Mount, error) {
	mount, path := Mount{Name: named.name, Settings: new(pb.Mount)}, MountPath(named.name)
	members, err := p.membersOf(named.value, fmt.Sprintf("the mount %.100q", named.name))
	if err != nil {
		return mount, err
	}
	for _, m := range members {
		if m.name == "entry" || m.name == "node" {
			p.offsets[path+"."+m.name] = m.offset
			err = p.decodeSource(&mount, m)
		} else {
			err = p.checkSetting(m, mountSchema, path)
		}
		if err != nil {
			return mount, err
		}
	}
	if mount.Entry == "" {
		return mount, p.mistakeAt(named.offset, `the mount %.100q needs an "entry", such as "src/app.ts"`, named.name)
	}
	// The empty lines make the decoder's lines those of the file. It passes over only "entry" and "node".
	text := strings.Repeat("\n", p.lineOf(named.value.StartOffset)-1) + hujson.Value{Value: named.value.Value}.String()
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(text), mount.Settings); err != nil {
		found := problem.FindJSONMistake([]byte(text), err)
		return mount, p.mistakeOn(cmp.Or(found.Line, p.lineOf(named.offset)), problem.Cut(found.What, 300))
	}
	mount.Settings.Path = cmp.Or(mount.Settings.Path, "/"+mount.Name)
	return mount, nil
}

func (p *Project) decodeSource(mount *Mount, m member) error {
	literal, _ := m.value.Value.(hujson.Literal)
	switch kind := literal.Kind(); {
	case m.name == "node" && (kind == 't' || kind == 'f'):
		mount.Node = literal.Bool()
	case m.name == "node":
		return p.mistakeAt(m.offset, `true or false is needed for "node"`)
	case kind != '"' || literal.String() == "":
		return p.mistakeAt(m.offset, `the path of a file is needed for "entry"`)
	case filepath.IsAbs(literal.String()):
		mount.Entry = literal.String()
	default:
		// A project that was written on Windows may have backslashes.
		mount.Entry = filepath.Join(filepath.Dir(p.File), strings.ReplaceAll(literal.String(), `\`, "/"))
	}
	return nil
}

// checkSetting checks the names in one setting of a message, and notes their places. Values are left to the decoder.
func (p *Project) checkSetting(m member, of protoreflect.MessageDescriptor, path string) error {
	field := settingNamed(of, m.name)
	if field == nil {
		return p.mistakeAt(m.offset, "%s", unknownSetting(of, m.name))
	}
	path += "." + field.JSONName()
	p.offsets[path] = m.offset
	list, isList := m.value.Value.(*hujson.Array)
	switch {
	case m.value.Value.Kind() == 'n':
		return nil
	case field.IsMap():
		return p.checkMap(m, field.MapValue(), path)
	case !field.IsList():
		return p.checkValue(m, field, path)
	case !isList:
		return p.mistakeAt(m.offset, "%q must be a list, in [ ]", m.name)
	}
	for i, element := range list.Elements {
		if err := p.checkValue(member{m.name, element.StartOffset, element}, field, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) checkMap(m member, values protoreflect.FieldDescriptor, path string) error {
	entries, err := p.membersOf(m.value, fmt.Sprintf("%q", m.name))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := p.checkValue(entry, values, fmt.Sprintf("%s[%q]", path, entry.name)); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) checkValue(m member, field protoreflect.FieldDescriptor, path string) error {
	p.offsets[path] = m.offset
	if field.Message() == nil {
		return nil
	}
	what := fmt.Sprintf("%.100q", m.name)
	if field.IsList() {
		what = "each item of " + what
	}
	members, err := p.membersOf(m.value, what)
	if err != nil || isFreeForm(field.Message()) {
		return err
	}
	for _, inner := range members {
		if err := p.checkSetting(inner, field.Message(), path); err != nil {
			return err
		}
	}
	return nil
}
