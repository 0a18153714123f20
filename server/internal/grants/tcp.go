package grants

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/egress"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const (
	// tcpCapability stands for the grant's name in a refusal, since a socket names none.
	tcpCapability = "tcp"
	// mailPort is where a sender of spam would cost the operator's address its good name.
	mailPort = 25
)

func (g *Grant) compileTCP(spec *pb.TcpGrant, fault func(field, message string)) {
	g.isTCP = true
	for i, text := range spec.Hosts {
		host, err := egress.ParseHost(text)
		if err != nil || host.Port() == 0 {
			fault(fmt.Sprintf("tcp.hosts[%d]", i),
				fmt.Sprintf(`%q is not a host with a port: write "db.example.com:5432"`, problem.Cut(text, 64)))
			continue
		}
		spec.Hosts[i] = host.String()
		g.hosts = append(g.hosts, host)
	}
}

// Socket is a connection that a grant allows.
type Socket struct {
	// Grant is the grant's name.
	Grant       string
	isOperators bool
	destination egress.Host
}

// FindSocket looks for a tcp grant that lists "host:port", and prefers one of the operator's.
func (s Set) FindSocket(address string) (*Socket, error) {
	destination, err := egress.ParseAddress(address)
	if err != nil {
		return nil, problem.WithHint(deny(tcpCapability, "no socket can be opened to %q: %v", problem.Cut(address, 300), err),
			"Give the host's name or address alone, with no scheme, and its port apart.")
	}
	var found *Grant
	var listed []egress.Host
	for _, name := range slices.Sorted(maps.Keys(s)) {
		grant := s[name]
		if !grant.isTCP {
			continue
		}
		listed = append(listed, grant.hosts...)
		if grant.covers(destination) && (found == nil || grant.isOperators && !found.isOperators) {
			found = grant
		}
	}
	if found == nil {
		f := deny(tcpCapability, "no tcp grant allows a socket to %s", destination)
		f.Hint = fmt.Sprintf(`Add a grant such as "db": {"tcp": {"hosts": [%q]}} to the mount, or give the command --allow tcp://%[1]s.`,
			destination)
		if len(listed) > 0 {
			f.Hint += fmt.Sprintf(" Its tcp grants have: %s.", listHosts(listed))
		}
		return nil, f
	}
	if err := found.checkOperator(destination, "a socket to "); err != nil {
		return nil, err
	}
	return &Socket{Grant: found.name, isOperators: found.isOperators, destination: destination}, nil
}

// Dial connects under the tenant's guard for sockets. A grant of the operator's is leave for all that it lists.
func (s *Socket) Dial(ctx context.Context, guard egress.Guard) (*egress.Conn, error) {
	if s.isOperators {
		guard = guard.Opened([]egress.Host{s.destination})
	}
	conn, err := guard.Dial(ctx, s.destination, s.destination.Port() == mailPort && !s.isOperators)
	switch {
	case errors.Is(err, egress.ErrSpecialAddress):
		return nil, problem.WithHint(deny(s.Grant, "%s is %v", s.destination, egress.ErrSpecialAddress),
			"The grant allows this host, but only the operator can allow sockets to its address: "+
				"with --tcp-allow CIDR for every tenant, or tcpAllow for this one.")
	case errors.Is(err, egress.ErrUnlisted):
		return nil, problem.WithHint(deny(s.Grant, "%s is on port %d, which needs the operator's leave", s.destination, mailPort),
			"Send mail through port 587 or 465, or have the operator list the address with --tcp-allow or tcpAllow.")
	case err != nil:
		return nil, fmt.Errorf("%s: %w", s.destination, err)
	}
	return conn, nil
}
