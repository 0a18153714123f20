version: v2
managed:
  enabled: true
  override:
    - file_option: go_package
      path: paddock
      value: github.com/paddock-sandbox/paddock/gen/paddock/v1;paddockv1
  disable:
    - path: buf
    - path: google
inputs:
  - directory: proto
plugins:
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-connect-go]
    out: gen
    opt: [paths=source_relative, simple]
  - local: node_modules/.bin/protoc-gen-es
    out: gen/ts
    include_imports: true
    opt: [target=ts, import_extension=js]
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-openapi]
    out: gen
    strategy: all
    opt: [title=Paddock, version=v1, default_response=false]
