package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"
)

func capture(pattern string, output []byte) string {
	match := regexp.MustCompile(pattern).FindSubmatch(output)
	if match == nil {
		panic(fmt.Sprintf("no %q in:\n%s", pattern, output))
	}
	return string(match[1])
}

// wrk returns requests a second and the 99th percentile. A failed request voids the run.
func wrk(url string, connections, seconds int, more ...string) (float64, time.Duration) {
	output := must(wrkCommand(url, connections, seconds, more...).Output())
	if bytes.Contains(output, []byte("Non-2xx")) || bytes.Contains(output, []byte("Socket errors")) {
		panic(string(output))
	}
	rate := must(strconv.ParseFloat(capture(`Requests/sec:\s+(\S+)`, output), 64))
	return rate, must(time.ParseDuration(capture(`\n\s+99%\s+(\S+)`, output)))
}

func wrkCommand(url string, connections, seconds int, more ...string) *exec.Cmd {
	args := []string{"-t1", fmt.Sprint("-c", connections), fmt.Sprint("-d", seconds), "--latency", "--timeout=20s", url}
	return exec.Command("wrk", append(more, args...)...)
}

func h2load(args ...string) float64 {
	output := must(exec.Command("h2load", append([]string{"--duration=3"}, args...)...).Output())
	capture(`(, 0 failed, 0 errored)`, output)
	return must(strconv.ParseFloat(capture(`([\d.]+) req/s`, output), 64))
}

// inTurns measures two rates three times each, in turns, and returns the medians.
func inTurns(first, second func() float64) (float64, float64) {
	var firsts, seconds []float64
	for range 3 {
		firsts = append(firsts, first())
		time.Sleep(time.Second)
		seconds = append(seconds, second())
		time.Sleep(time.Second)
	}
	return median(firsts), median(seconds)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func medianTime(n int, measure func(i int) time.Duration) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = measure(i)
	}
	return median(times).Round(10 * time.Microsecond)
}

// call times one request to a tenant's /h, and returns its trace id.
func (s *server) call(tenant, query string, body []byte) (time.Duration, string) {
	request := must(http.NewRequest(http.MethodPost, s.gateway+"/h"+query, bytes.NewReader(body)))
	request.Host = tenant + ".localhost"
	start := time.Now()
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		panic(string(answer))
	}
	return time.Since(start), response.Header.Get("X-Trace-Id")
}

func (s *server) time(tenant, query string, body []byte) time.Duration {
	took, _ := s.call(tenant, query, body)
	return took
}
