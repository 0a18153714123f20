package failures

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

func thrown(message, function string, line uint32) *pb.LogRecord {
	stack := []*pb.StackFrame{{File: "node_modules/lib/index.js", Line: line}, {File: "app.ts", Function: function, Line: line}}
	problem := &pb.Problem{Code: "contract_violation", Detail: "handle rejected: " + message, Stack: stack}
	return &pb.LogRecord{Service: "h", Problem: problem}
}

func TestIDsAndLinesDoNotSplitAGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ids := []func() string{
		func() string { return fmt.Sprint(random.Uint64()) },
		func() string { return fmt.Sprintf("%016x", random.Uint64()) },
		func() string { return fmt.Sprintf("cus_%X", random.Uint32()) },
		func() string { return fmt.Sprintf("%c@example.com", 'a'+random.IntN(26)) },
		func() string { return fmt.Sprintf("%q", string(rune('a'+random.IntN(26)))) },
		func() string { return fmt.Sprintf("https://example.com/%c", 'a'+random.IntN(26)) },
	}
	for site, format := range map[string]string{
		"await client.load(id)":                      "Error: no customer %s was found",
		"throw new Error(`there is no order ${id}`)": "Error: there is no order %s",
	} {
		causes := map[int64]bool{}
		for range 500 {
			message := fmt.Sprintf(format, ids[random.IntN(len(ids))]())
			causes[Cause(thrown(message, "load", random.Uint32N(100)), site)] = true
		}
		assert.Len(t, causes, 1, site)
	}
}

func TestOtherCausesAndPlacesAreOtherGroups(t *testing.T) {
	const site = "await client.load(id)"
	causes := map[int64]bool{
		Cause(thrown("Error: not found", "load", 1), site):           true,
		Cause(thrown("Error: access denied", "load", 1), site):       true,
		Cause(thrown("TypeError: not found", "load", 1), site):       true,
		Cause(thrown("Error: not found", "save", 1), site):           true,
		Cause(thrown("Error: not found", "load", 1), "await more()"): true,
		Cause(&pb.LogRecord{Service: "h", Status: 500}, ""):          true,
		Cause(&pb.LogRecord{Service: "h", Status: 503}, ""):          true,
	}
	assert.Len(t, causes, 7)
}
