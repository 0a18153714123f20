// Command agent-tool is a tool for an agent: it runs the code on stdin, and prints what a model needs for its
// next try. Set PADDOCK_URL, and PADDOCK_TOKEN to a token with the role run.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	paddock "github.com/paddock-sandbox/paddock/sdk/go"
)

func main() {
	source, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	client := paddock.New(paddock.Config{URL: os.Getenv("PADDOCK_URL"), Token: os.Getenv("PADDOCK_TOKEN")})
	result, err := client.Run(context.Background(), paddock.Script{Source: string(source), Filename: "code.ts"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Output(), string(result.Body))
	if problem := result.Problem; problem != nil {
		fmt.Printf("Failed: %s\nFix: %s", problem.GetDetail(), problem.GetHint())
	}
}
