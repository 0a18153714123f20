package paddock

import (
	"context"
	"time"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// WaitForJob returns a job once it has succeeded, failed or been cancelled. It asks at growing intervals, of up to 2 s.
func (c *Client) WaitForJob(ctx context.Context, id string) (*paddockv1.Job, error) {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		got, err := c.Jobs.GetJob(ctx, &paddockv1.GetJobRequest{Id: id})
		if err != nil {
			return nil, err
		}
		if state := got.GetJob().GetState(); state != "waiting" && state != "running" {
			return got.GetJob(), nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
