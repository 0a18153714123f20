// Command projectschema writes the JSON Schema of paddock.json, for editors.
//
// It reads the API's descriptor set on stdin, and writes to stdout.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

type schema = map[string]any

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	image, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(image, &set); err != nil {
		return err
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return err
	}
	mount, err := files.FindDescriptorByName("paddock.v1.Mount")
	if err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(project(mount.(protoreflect.MessageDescriptor)))
}

func project(message protoreflect.MessageDescriptor) schema {
	mount := ofMessage(message)
	settings := mount["properties"].(schema)
	for _, decidedByRelease := range []string{"ref", "canary", "etag"} {
		delete(settings, decidedByRelease)
	}
	settings["entry"] = schema{"type": "string", "description": "A .js or .ts file, or a .wasm module, from this file's folder."}
	settings["node"] = schema{"type": "boolean", "description": "Takes packages' builds for Node, and gives the code Node's globals."}
	mount["required"] = []string{"entry"}
	return schema{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "paddock.json", "allowComments": true, "allowTrailingCommas": true,
		"type": "object", "additionalProperties": false, "required": []string{"mounts"},
		"properties": schema{
			"$schema": schema{"type": "string"},
			"mounts": schema{
				"type": "object", "description": "The mounts by name. A mount's path is /NAME unless set.", "additionalProperties": mount,
				"propertyNames": schema{"pattern": "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$"},
			},
		},
	}
}

func ofMessage(message protoreflect.MessageDescriptor) schema {
	if message.FullName() == "google.protobuf.Struct" {
		return schema{"type": "object"}
	}
	properties := schema{}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		behaviours := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
		if slices.Contains(behaviours, annotations.FieldBehavior_OUTPUT_ONLY) {
			continue
		}
		property := ofField(field)
		comment := field.ParentFile().SourceLocations().ByDescriptor(field).LeadingComments
		property["description"] = strings.Join(strings.Fields(comment), " ")
		properties[field.JSONName()] = property
	}
	return schema{"type": "object", "additionalProperties": false, "properties": properties}
}

func ofField(field protoreflect.FieldDescriptor) schema {
	switch {
	case field.IsMap():
		return schema{"type": "object", "additionalProperties": ofValue(field.MapValue())}
	case field.IsList():
		return schema{"type": "array", "items": ofValue(field)}
	}
	return ofValue(field)
}

func ofValue(field protoreflect.FieldDescriptor) schema {
	rules := proto.GetExtension(field.Options(), validate.E_Field).(*validate.FieldRules)
	switch field.Kind() {
	case protoreflect.MessageKind:
		return ofMessage(field.Message())
	case protoreflect.BoolKind:
		return schema{"type": "boolean"}
	case protoreflect.DoubleKind:
		return schema{"type": "number"}
	case protoreflect.Uint32Kind:
		number := schema{"type": "integer", "minimum": rules.GetUint32().GetGte()}
		if most := rules.GetUint32().GetLte(); most != 0 {
			number["maximum"] = most
		}
		return number
	case protoreflect.StringKind:
		if words := rules.GetString().GetIn(); len(words) > 0 {
			return schema{"type": "string", "enum": words}
		}
		return schema{"type": "string"}
	default:
		log.Fatalf("%s is of the kind %s, which has no schema here yet", field.FullName(), field.Kind())
		return nil
	}
}
