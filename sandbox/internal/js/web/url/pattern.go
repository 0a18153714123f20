package url

import (
	"fmt"

	"github.com/dop251/goja"
	"github.com/dunglas/go-urlpattern"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// initOf reads a URLPatternInit.
func initOf(object *goja.Object) *urlpattern.URLPatternInit {
	member := func(name string) *string {
		if value := object.Get(name); value != nil && !goja.IsUndefined(value) {
			return new(value.String())
		}
		return nil
	}
	return &urlpattern.URLPatternInit{
		Protocol: member("protocol"), Username: member("username"), Password: member("password"),
		Hostname: member("hostname"), Port: member("port"), Pathname: member("pathname"),
		Search: member("search"), Hash: member("hash"), BaseURL: member("baseURL"),
	}
}

func newPattern(a vm.Args) any {
	options := &urlpattern.Options{IgnoreCase: a.Bool(2)}
	var p *urlpattern.URLPattern
	var err error
	if init, ok := a.Argument(0).(*goja.Object); ok {
		p, err = initOf(init).New(options)
	} else {
		p, err = urlpattern.New(a.String(0), a.String(1), options)
	}
	if err != nil {
		return fmt.Errorf("the URL pattern is invalid: %w", err)
	}
	sources := []string{p.Protocol(), p.Username(), p.Password(), p.Hostname(), p.Port(), p.Pathname(), p.Search(), p.Hash()}
	return []any{a.VM.NewHandle(p), sources, p.HasRegexpGroups()}
}

func matchPattern(a vm.Args) any {
	p := vm.Handle[*urlpattern.URLPattern](a.VM, a.Argument(0))
	var m *urlpattern.URLPatternResult
	if init, ok := a.Argument(1).(*goja.Object); ok {
		m = p.ExecInit(initOf(init))
	} else {
		m = p.Exec(a.String(1), a.String(2))
	}
	if m == nil {
		return nil
	}
	var components []any
	for _, c := range []urlpattern.URLPatternComponentResult{
		m.Protocol, m.Username, m.Password, m.Hostname, m.Port, m.Pathname, m.Search, m.Hash,
	} {
		groups := []any{}
		for name, value := range c.Groups {
			groups = append(groups, []string{name, value})
		}
		components = append(components, []any{c.Input, groups})
	}
	return components
}
