version: v2
modules:
  - path: proto
  # Printed by tools/generate.sh from the descriptors of their Go packages, so that no registry is needed.
  - path: .tools/proto
    lint:
      ignore: [.tools/proto]
    breaking:
      ignore: [.tools/proto]
lint:
  use: [STANDARD, COMMENTS]
breaking:
  use: [FILE]
