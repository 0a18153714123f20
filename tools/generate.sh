#!/bin/sh
# Regenerates gen/ from proto/, with local plugins only. Needs `npm ci` first.
set -eu
cd "$(dirname "$0")/.."
buf=node_modules/.bin/buf

go -C tools run ./printdeps ../.tools/proto
$buf format --write proto
$buf lint proto
rm -rf gen/paddock gen/ts/buf gen/ts/google gen/ts/paddock
$buf generate
$buf build proto --output - | go -C tools run ./finishopenapi ../gen/openapi.yaml
$buf build proto --output - | go -C tools run ./projectschema >gen/paddock.schema.json
