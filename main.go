// Command unreplay finds rows that a pipeline wrote twice, shows when and why, removes exactly those rows, and proves it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/unreplay/unreplay/cmd"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. A second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cmd.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
