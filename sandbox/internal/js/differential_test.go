package js_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	programCount = flag.Int("programs", 150, "how many random programs to compare with Node")
	firstSeed    = flag.Int("seed", 1, "the seed of the first of them")
)

func TestRandomProgramsAgreeWithNode(t *testing.T) {
	runner, err := os.ReadFile("testdata/runner.js")
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), "node", "testdata/programs.js", strconv.Itoa(*firstSeed), strconv.Itoa(*programCount))
	node.Stderr = os.Stderr
	output, err := node.Output()
	require.NoError(t, err)
	var cases []struct {
		Seed   int
		Source string
		Want   []string
	}
	require.NoError(t, json.Unmarshal(output, &cases))
	require.Len(t, cases, *programCount)

	for _, c := range cases {
		t.Run(fmt.Sprint("seed ", c.Seed), func(t *testing.T) {
			t.Log(c.Source)
			evaluated := fmt.Sprintf("(0, eval)(%q)", `"use strict";`+c.Source)
			for where, program := range map[string]string{"in a module": c.Source, "in an eval": evaluated} {
				var got []string
				body := answer(t, fmt.Sprintf("%s\nexport default () => run(%s);", runner, program))
				require.NoError(t, json.Unmarshal([]byte(body), &got))
				assert.Equal(t, c.Want, got, where)
			}
		})
	}
}
