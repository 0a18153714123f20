package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/server/internal/urlpath"
)

const (
	// Each invocation pays in the server for the secrets that it masks, so a mount's are bounded.
	maxMountSecretBytes = 256 << 10
	maxMaskedLines      = 1000
	// A shorter line of a secret, such as a brace, would mask innocent text.
	leastMaskedLine = 8
)

// Secret is a tenant's secret. Only mounts get at its value.
type Secret struct {
	Name       string
	UpdateTime time.Time
	value      string
	spellings  func() (whole, lines []string)
}

func newSecret(name, value string, updated time.Time) *Secret {
	return &Secret{Name: name, UpdateTime: updated, value: value, spellings: sync.OnceValues(func() (whole, lines []string) {
		// The console escapes a string inside an object, and breaks a long one at its line ends.
		printed := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace
		spell := func(text string) []string {
			return []string{text, printed(text), strings.ReplaceAll(printed(text), "'", `\'`)}
		}
		trimmed := strings.TrimSpace(value)
		for line := range strings.Lines(trimmed) {
			if line = strings.TrimSpace(line); len(line) >= leastMaskedLine && len(lines) < maxMaskedLines {
				lines = append(lines, slices.Compact(spell(line))...)
			}
		}
		return slices.Compact(append(spell(trimmed), value, urlpath.Normalize("/" + trimmed)[1:])), lines
	})}
}

// spellingsOf lists the forms in which secrets may turn up in a log.
func spellingsOf(secrets []*Secret) []string {
	var wholes, allLines []string
	for _, secret := range secrets {
		whole, lines := secret.spellings()
		wholes = append(wholes, whole...)
		allLines = append(allLines, lines[:min(len(lines), maxMaskedLines-len(allLines))]...)
	}
	return JoinMasked(wholes, allLines)
}

// JoinMasked merges two lists of texts to mask. The longest come first, since one may hold another.
func JoinMasked(a, b []string) []string {
	all := slices.DeleteFunc(slices.Concat(a, b), func(text string) bool { return text == "" })
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}
