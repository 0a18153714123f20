// This is a user's program. The test builds it in a module of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	paddock "github.com/paddock-sandbox/paddock/sdk/go"
)

func main() {
	ctx, client := context.Background(), paddock.New(paddock.Config{URL: os.Args[1], Token: os.Args[2]})
	deployed, err := client.Deploy(ctx, "outside", paddock.Bundle{Content: []byte(`export default () => "hello"`)})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := client.Invoke(ctx, paddock.Request{Ref: deployed.GetRef()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(answer.Body))
}
