package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
)

// ledger writes a key for its body. As a job it marks that the job has run.
const ledger = `(msg, ctx) => msg.body === "enqueue" ? ctx.enqueue({}).id : ctx.state.put(msg.job?.id ?? msg.body, "")`

// Set PADDOCK_KILLS for more than a few. That also waits for the leases of the attempts that were cut short.
func TestKillsLoseNoAcknowledgedJobOrState(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { killRepeatedly(t) })
	t.Run("postgres", func(t *testing.T) { killRepeatedly(t, "--database="+pgtest.Database(t)) })
}

func killRepeatedly(t *testing.T, flags ...string) {
	kills, err := strconv.Atoi(os.Getenv("PADDOCK_KILLS"))
	thorough := err == nil
	if !thorough {
		kills = 3
	}
	data, moments := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	flags = append(flags, "--wall-clock=5s")
	s := serve(t, data, flags...)
	s.Mount("h", ledger, "")
	var acknowledged receipts
	for range kills {
		s.Answer("/h", "a worker is up")
		acknowledged.gatherUntilKilled(t, s, time.Duration(moments.Int64N(int64(200*time.Millisecond))))
		s = serve(t, data, flags...)
	}
	t.Logf("%d kills, after %d writes of state and %d jobs", kills, len(acknowledged.keys), len(acknowledged.jobs))

	jobs := map[string]bool{}
	request := &pb.ListJobsRequest{PageSize: 1000}
	for job, err := range paddock.All(t.Context(), clientOf(s).Jobs.ListJobs, request, (*pb.ListJobsResponse).GetJobs) {
		require.NoError(t, err)
		jobs[job.Id] = true
	}
	assert.Empty(t, missing(acknowledged.jobs, jobs), "jobs")
	assert.Empty(t, missing(acknowledged.keys, keysOf(t, s)), "keys")
	if thorough {
		allHaveRun := func() bool { return len(missing(acknowledged.jobs, keysOf(t, s))) == 0 }
		assert.Eventually(t, allHaveRun, 3*time.Minute, time.Second, "jobs run")
	}
}

// receipts has what the server has acknowledged.
type receipts struct {
	mu         sync.Mutex
	keys, jobs []string
}

// gatherUntilKilled writes state and adds jobs, both ways, from several callers, and kills the server after a time.
func (r *receipts) gatherUntilKilled(t *testing.T, s server, life time.Duration) {
	client := clientOf(s)
	var callers sync.WaitGroup
	repeat := func(into *[]string, write func() (string, error)) {
		callers.Go(func() {
			for {
				receipt, err := write()
				if err != nil {
					return
				}
				r.mu.Lock()
				*into = append(*into, receipt)
				r.mu.Unlock()
			}
		})
	}
	for range 2 {
		repeat(&r.keys, func() (string, error) {
			key := strconv.FormatUint(rand.Uint64(), 36)
			_, err := s.Invoke("/h", key)
			return key, err
		})
		repeat(&r.jobs, func() (string, error) {
			answer, err := s.Invoke("/h", "enqueue")
			return answer.GetText(), err
		})
		repeat(&r.jobs, func() (string, error) {
			added, err := client.Jobs.AddJob(t.Context(), &pb.AddJobRequest{Url: "/h"})
			return added.GetJob().GetId(), err
		})
	}
	time.Sleep(life)
	require.NoError(t, s.cmd.Process.Kill())
	require.ErrorContains(t, s.cmd.Wait(), "killed")
	callers.Wait()
}

func clientOf(s server) *paddock.Client {
	return paddock.New(paddock.Config{URL: s.APIURL, Token: s.Token, Tenant: s.Tenant, Attempts: 1})
}

func keysOf(t *testing.T, s server) map[string]bool {
	keys, request := map[string]bool{}, &pb.ListStateRequest{Name: "h", PageSize: 1000}
	for entry, err := range paddock.All(t.Context(), clientOf(s).State.ListState, request, (*pb.ListStateResponse).GetEntries) {
		require.NoError(t, err)
		keys[entry.GetKey()] = true
	}
	return keys
}

func missing(wanted []string, found map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return found[name] })
}
