package sandbox_test

import (
	"context"
	"fmt"
	"log"

	"github.com/paddock-sandbox/paddock/sandbox"
)

func Example() {
	box, err := sandbox.New(sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	ctx := context.Background()
	program, err := box.Compile(ctx, sandbox.Source{
		Tenant: "acme", Engine: sandbox.EngineJS, Filename: "greet.ts",
		Bytes: []byte("export default (msg: any) =>\n  `Hello, ${msg.url.match(/name=(.+)/)[1]}`"),
	})
	if err != nil {
		fmt.Println(err)
		return
	}

	for _, url := range []string{"/?name=Ada", "/"} {
		result, err := box.Invoke(ctx, &sandbox.Invocation{
			Program: program, Limits: sandbox.DefaultLimits(), Request: sandbox.Request{URL: url},
		})
		if err != nil {
			failure := sandbox.AsFailure(err)
			fmt.Printf("%s at %s:%d\n", failure.Code, failure.Stack[0].File, failure.Stack[0].Line)
			continue
		}
		fmt.Println(result.Status, string(result.Body))
	}
	// Output:
	// 200 Hello, Ada
	// contract_violation at greet.ts:2
}
