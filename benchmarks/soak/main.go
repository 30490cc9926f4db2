// Soak runs a server under a steady load for a long time, with its live page
// open, and prints what gotoll holds as it goes, beside the server. It needs Linux.
//
//	go run ./benchmarks/soak [-minutes 20]
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
)

const (
	load = "http://127.0.0.1:8421/search?term=topic&north=on&south=on&west=on"
	page = "127.0.0.1:8422"
)

// kib returns the number that a shell command prints.
func kib(format string, args ...any) (n float64) {
	out, _ := exec.Command("sh", "-c", fmt.Sprintf(format, args...)).Output()
	fmt.Sscan(string(out), &n)
	return n
}

func main() {
	minutes := flag.Int("minutes", 20, "the length of the load")
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	harness.Run("examples/newssearch", gotoll, "build", "-o", filepath.Join(dir, "server"), ".")
	recording := filepath.Join(dir, "soak.toll")
	cmd := exec.Command(gotoll, "run", "--load", load, "--rate", "50", "--duration", fmt.Sprint(*minutes, "m"),
		"--http", page, "--record", recording, filepath.Join(dir, "server"))
	var report strings.Builder
	cmd.Dir, cmd.Stderr = "examples/newssearch", &report
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	const resident = `cat /proc/%s/status | awk '/^VmRSS/ {sum += $2} END {print sum}'`
	pid := fmt.Sprint(cmd.Process.Pid)
	fmt.Println("minute  gotoll MiB  its files MiB  server MiB")
	for minute := 1; minute < *minutes; minute++ {
		for range 6 {
			time.Sleep(10 * time.Second)
			if answer, err := http.Get("http://" + page); err == nil {
				io.Copy(io.Discard, answer.Body)
				answer.Body.Close()
			}
		}
		fmt.Printf("%6d  %10.1f  %13.2f  %10.1f\n", minute, kib(resident, pid)/1024,
			kib("du -ck /dev/shm/gotoll-*-%[1]s-* %[2]s/gotoll-*-%[1]s-* 2>/dev/null | tail -1", pid, os.TempDir())/1024,
			kib(resident, "$(pgrep -P "+pid+" -x server)")/1024)
	}
	err := cmd.Wait()
	fmt.Printf("the recording takes %.2f MiB; gotoll's error: %v\n\n%s", kib("du -k %s", recording)/1024, err, &report)
}
