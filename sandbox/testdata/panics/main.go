// This guest panics, to show what Go says as it does.
package main

import "os"

func pick(rows []int) int {
	return rows[len(os.Args)] // the line of the trap
}

func main() { os.Exit(pick(nil)) }
