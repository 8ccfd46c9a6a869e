//go:build unix

// Command stopwatch runs a command and saves what it cost, as JSON.
//
// Linux counts a parent's peak memory into its child's, so the benchmark
// starts each measured process through this small one.
package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: stopwatch RESULT-FILE COMMAND [ARGUMENT]...")
	}
	command := exec.Command(os.Args[2], os.Args[3:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	syscall.Sync() // so that the command does not pay for earlier writes
	start := time.Now()
	if err := command.Run(); err != nil {
		log.Fatalf("%s: %v", os.Args[2], err)
	}
	wall := time.Since(start)
	state := command.ProcessState
	usage := state.SysUsage().(*syscall.Rusage)
	peak := usage.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	const blockSize = 512
	result, err := json.Marshal(map[string]any{
		"Wall":    wall,
		"CPU":     state.UserTime() + state.SystemTime(),
		"Peak":    peak,
		"Fetched": usage.Inblock * blockSize,
	})
	if err == nil {
		err = os.WriteFile(os.Args[1], result, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}
