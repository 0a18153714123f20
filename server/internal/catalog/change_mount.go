package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

const (
	maxMountBytes = 256 << 10
	// Every node keeps all mounts in memory, so a tenant's together get this much for each that its
	// quota allows, beyond the room for one of the largest.
	meanMountBytes = 8 << 10
)

// MountChange is a request to create or replace a mount.
type MountChange struct {
	Name string
	// Settings may have output-only fields, which are ignored.
	Settings        *pb.Mount
	AllowUndeployed bool
	// Trial runs the mount before anything is stored. It is not called for undeployed code.
	Trial func(context.Context, *Tenant, *Mount) error

	rollback bool
}

// PutMount creates or replaces a mount, and returns it.
func (c *Catalog) PutMount(ctx context.Context, of *Tenant, put MountChange) (*Mount, error) {
	mount, err := of.prepare(put)
	if err != nil {
		return nil, err
	}
	if of.Code[mount.Settings.Ref] != nil {
		if err := put.Trial(ctx, of, mount); err != nil {
			return nil, err
		}
	}
	// The trial took time and held no lock, so the rules are checked again.
	err = c.update(ctx, of, func(change *store.Change, t *Tenant) (err error) {
		if mount, err = t.prepare(put); err != nil {
			return err
		}
		return change.PutMount(mount.Settings)
	})
	return mount, err
}

// Rollback makes the change that points a mount at ref, or at its previous one if that is empty.
func (t *Tenant) Rollback(name, ref, etag string) (MountChange, error) {
	mount, err := t.Mount(name)
	if err != nil {
		return MountChange{}, err
	}
	settings := proto.CloneOf(mount.Settings)
	settings.Ref, settings.Etag = cmp.Or(ref, settings.PreviousRef), cmp.Or(etag, settings.Etag)
	if settings.Ref == "" {
		return MountChange{}, problem.WithHint(sandbox.Failf(sandbox.CodeConflict, "mount %q has no previous ref", name),
			"It has only ever pointed at %s. Name a ref to point it elsewhere.", mount.Settings.Ref)
	}
	return MountChange{Name: name, Settings: settings, rollback: true}, nil
}

// prepare checks a change against the tenant, and returns the mount that it would make.
func (t *Tenant) prepare(put MountChange) (*Mount, error) {
	var old *pb.Mount
	if mount := t.Mounts[put.Name]; mount != nil {
		old = mount.Settings
	} else if err := checkQuota("mounts", int64(len(t.Mounts)+1), t.Quotas.GetMounts(), "Delete unused mounts"); err != nil {
		return nil, err
	}
	settings := stampMount(put, old)
	if err := t.checkMountSize(settings, old); err != nil {
		return nil, err
	}
	mount, faults := t.buildMount(settings)
	// A rollback must not fail because the operator has since lowered the tenant's limits, or narrowed its hosts.
	if !put.rollback {
		faults = append(faults, mount.outOfBounds...)
		faults = append(faults, t.excesses(settings.Limits)...)
	}
	if put.AllowUndeployed && (!strings.HasPrefix(settings.Ref, "code:") || !strings.Contains(settings.Ref, "@")) {
		faults = append(faults, sandbox.FieldError{Path: "ref", Message: "must be code:NAME@VERSION"})
	}
	if settings.GetInstanceConcurrency() > 1 && t.Code[settings.Ref].GetEngine() == string(sandbox.EngineWasm) {
		const message = "must be 1 for Wasm: a WASI command serves one request, and so cannot share an instance"
		faults = append(faults, sandbox.FieldError{Path: "instanceConcurrency", Message: message})
	}
	if len(faults) > 0 {
		return nil, problem.InvalidFields(faults)
	}
	if err := checkEtag(fmt.Sprintf("mount %q", put.Name), put.Settings.Etag, old.GetEtag()); err != nil {
		return nil, err
	}
	if _, err := t.Version(settings.Ref); err != nil && !put.AllowUndeployed {
		return nil, err
	}
	if other := t.routes[settings.Path]; other != nil && other.Settings.Name != put.Name {
		f := sandbox.Failf(sandbox.CodeConflict, "mount %q has the path %s already", other.Settings.Name, settings.Path)
		return nil, problem.WithHint(f, "Put that mount instead, or choose another path.")
	}
	return mount, nil
}

func (t *Tenant) checkMountSize(settings, old *pb.Mount) error {
	size := proto.Size(settings)
	if size > maxMountBytes {
		return problem.TooLarge("mount_bytes", "the mount", int64(size), maxMountBytes)
	}
	total := size - proto.Size(old)
	if total <= 0 {
		return nil
	}
	for _, mount := range t.Mounts {
		total += mount.size
	}
	return checkQuota("stored_mount_bytes", int64(total), maxMountBytes+meanMountBytes*float64(t.Quotas.GetMounts()),
		"Move large config into the code or into state")
}

func stampMount(put MountChange, old *pb.Mount) *pb.Mount {
	settings, now := proto.CloneOf(put.Settings), timestamppb.Now()
	settings.Name, settings.Etag, settings.EffectiveLimits, settings.Url = put.Name, newID(), nil, ""
	settings.CreateTime, settings.UpdateTime = cmp.Or(old.GetCreateTime(), now), now
	settings.PreviousRef = old.GetRef()
	if settings.Ref == old.GetRef() {
		settings.PreviousRef = old.GetPreviousRef()
	}
	return settings
}

// checkSecret fails if a new value of a secret would break a mount that uses it.
func (t *Tenant) checkSecret(name, value string) error {
	after := *t
	after.Secrets = maps.Clone(t.Secrets)
	after.Secrets[name] = &Secret{Name: name, UpdateTime: time.Now(), value: value}
	working := slices.DeleteFunc(t.MountsOfSecret(name), func(mount string) bool { return t.Mounts[mount].Broken != nil })
	for _, mount := range working {
		if _, faults := after.buildMount(proto.CloneOf(t.Mounts[mount].Settings)); len(faults) > 0 {
			return problem.Invalid("value", "mount %q could not use it: %s", mount, faults[0].Message)
		}
	}
	return nil
}

// DeleteMount deletes a mount and its state.
func (c *Catalog) DeleteMount(ctx context.Context, of *Tenant, name, etag string) error {
	return c.update(ctx, of, func(change *store.Change, t *Tenant) error {
		mount, err := t.Mount(name)
		if err != nil {
			return err
		}
		if err := checkEtag(fmt.Sprintf("mount %q", name), etag, mount.Settings.Etag); err != nil {
			return err
		}
		return change.DeleteMount(name)
	})
}
