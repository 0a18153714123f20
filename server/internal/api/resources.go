package api

import (
	"context"
	"maps"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

var resourceUnits = map[string]string{"memory": "bytes", "buffers": "bytes", "log_queue": "bytes"}

func (s service) ListResources(context.Context, *pb.ListResourcesRequest) (*pb.ListResourcesResponse, error) {
	response := &pb.ListResourcesResponse{}
	for _, r := range s.config.Resources() {
		maps.DeleteFunc(r.Held, func(_ string, amount float64) bool { return amount == 0 })
		response.Resources = append(response.Resources, &pb.Resource{
			Name: r.Name, Unit: resourceUnits[r.Name], Capacity: r.Capacity, Used: r.Used, Held: r.Held,
			Refusals: float64(r.Refused), Evictions: float64(r.Ended),
		})
	}
	return response, nil
}
