package cli

import (
	"context"
	"iter"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
)

type auditCommand struct {
	Lines uint32 `env:"-" short:"n" default:"100" help:"How many of the newest events to print."`
	All   bool   `env:"-" help:"All tenants, deleted ones included, or those of the name --tenant. For the operator."`
	clientFlags
}

func (a *auditCommand) Run(ctx context.Context) error {
	return a.call(ctx, func(c *client) error {
		size := min(a.Lines, 1000)
		own := &paddockv1.ListAuditEventsRequest{PageSize: size}
		events := paddock.All(ctx, c.Audit.ListAuditEvents, own, (*paddockv1.ListAuditEventsResponse).GetEvents)
		if a.All {
			all := &paddockv1.ListAllAuditEventsRequest{PageSize: size, TenantName: a.Tenant}
			events = paddock.All(ctx, c.Audit.ListAllAuditEvents, all, (*paddockv1.ListAllAuditEventsResponse).GetEvents)
		}
		return table(c, first(a.Lines, events), "TIME TENANT ACTOR LABEL ACTION TARGET CHANGED", func(e *paddockv1.AuditEvent) []string {
			changed := strings.Join(e.GetChanged(), ",")
			if e.GetDenied() {
				changed = "(denied)"
			}
			return []string{when(e.GetTime()), e.GetTenant(), e.GetActor(), e.GetLabel(), e.GetAction(), e.GetTarget(), changed}
		})
	})
}

// first ends a list after so many items.
func first[Item any](most uint32, items iter.Seq2[Item, error]) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		left := most
		for item, err := range items {
			if left == 0 || !yield(item, err) {
				return
			}
			left--
		}
	}
}
