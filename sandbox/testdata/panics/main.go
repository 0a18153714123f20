// This guest fails as the path says, to show what Go says as it does.
package main

import (
	"fmt"
	"net"
	"os"
)

func pick(rows []int) int {
	return rows[len(os.Args)] // the line of the trap
}

func recurse(n int) int { return recurse(n+1) + 1 }

func main() {
	var err error
	switch os.Getenv("PATH_INFO") {
	case "/recurse":
		recurse(0)
	case "/print":
		fmt.Print("no header\n\n")
	case "/file":
		_, err = os.ReadFile("data.txt")
	case "/dial":
		_, err = net.Dial("tcp", "127.0.0.1:1")
	default:
		os.Exit(pick(nil))
	}
	panic(err)
}
