package cli

import "fmt"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each line has the shell ask paddock itself, which answers when COMP_LINE is set.
var completions = map[string]string{
	"bash": "complete -C paddock paddock",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit && complete -C paddock paddock",
	"fish": `complete -f -c paddock -a '(COMP_LINE=(commandline -cp) paddock)'`,
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completions[c.Shell])
	return err
}
