#!/bin/sh
# Builds a release's archives into dist/.
set -eu
cd "$(dirname "$0")/.."
version=$1

rm -rf dist
for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; do
  name=paddock-$version-${target%/*}-${target#*/}
  GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0 go build -trimpath -o "dist/$name/paddock" \
    -ldflags "-s -w -X github.com/paddock-sandbox/paddock/server/internal/cli.version=$version" ./server/cmd/paddock
  cp -R README.md LICENSE docs deploy "dist/$name"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done
cd dist
shasum -a 256 ./*.tar.gz >SHA256SUMS
