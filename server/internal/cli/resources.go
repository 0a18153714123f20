package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

const shownHolders = 3

type resourceList struct{ clientFlags }

func (l *resourceList) Run(ctx context.Context) error {
	return l.call(ctx, func(c *client) error {
		listed, err := c.Tenants.ListResources(ctx, &paddockv1.ListResourcesRequest{})
		if err != nil {
			return err
		}
		return table(c, each(listed.GetResources()), "RESOURCE USED CAPACITY REFUSALS MOST-HELD-BY", resourceRow)
	})
}

func resourceRow(r *paddockv1.Resource) []string {
	amount := func(n float64) string { return fmt.Sprintf("%.4g", n) }
	if r.GetUnit() == "bytes" {
		amount = report.Bytes
	}
	held := r.GetHeld()
	tenants := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	var holders []string
	for _, tenant := range tenants[:min(len(tenants), shownHolders)] {
		holders = append(holders, tenant+" "+amount(held[tenant]))
	}
	refusals := fmt.Sprintf("%.0f", r.GetRefusals())
	return []string{r.GetName(), amount(r.GetUsed()), amount(r.GetCapacity()), refusals, strings.Join(holders, ", ")}
}
