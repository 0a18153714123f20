// Package store keeps all that outlives a node, in SQLite or PostgreSQL, with one set of queries
// wherever they agree. Its errors are failures. It knows no rule about what may be stored, but for
// the quota on state, which only a transaction can hold.
package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// queryTimeout keeps a database that has gone silent from holding a request for ever.
const queryTimeout = 30 * time.Second

// Store is safe for concurrent use.
type Store struct {
	// On SQLite each is a file, so that logs never wait for a deploy's sync to disk.
	main, logs database
	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig

	stateWrites, logSearches *turns
}

// A tenant's writes of state take one lock, so a second at once would only hold a connection.
func newStore() *Store { return &Store{stateWrites: newTurns(1), logSearches: newTurns(2)} }

// Shared says whether other nodes may write to the store too.
func (s *Store) Shared() bool { return s.postgres != nil }

// Close closes the connections.
func (s *Store) Close() error {
	var errs []error
	for _, db := range []*sql.DB{s.main.reader, s.logs.reader, s.main.writer, s.logs.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return errors.Join(errs...)
}

// database has a pool for each kind of work, since SQLite has many readers and one writer.
type database struct{ reader, writer *sql.DB }

// session runs queries, on a pool or in a transaction.
type session struct {
	ctx context.Context
	db  interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
}

func (s session) exec(query string, args ...any) error {
	_, err := s.db.ExecContext(s.ctx, query, args...)
	return err
}

func (s session) row(query string, args ...any) *sql.Row {
	return s.db.QueryRowContext(s.ctx, query, args...)
}

// errEnough ends [session.each] early, without an error.
var errEnough = errors.New("enough rows")

func (s session) each(query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := s.db.QueryContext(s.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // rows.Err has told all
	for rows.Next() {
		if err := scan(rows); errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// read runs queries that need not agree with each other.
func (d database) read(ctx context.Context, work func(session) error) error {
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return explain(ctx, work(session{bounded, d.reader}))
}

// snapshot runs queries that all see one moment.
func (d database) snapshot(ctx context.Context, work func(session) error) error {
	return transact(ctx, d.reader, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, work)
}

func (d database) write(ctx context.Context, work func(session) error) error {
	return transact(ctx, d.writer, nil, work)
}

func transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, work func(session) error) error {
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	tx, err := db.BeginTx(bounded, options)
	if err != nil {
		return explain(ctx, err)
	}
	if err = work(session{bounded, tx}); err != nil {
		_ = tx.Rollback() // the first error is the cause
		return explain(ctx, err)
	}
	return explain(ctx, tx.Commit())
}

// explain turns a driver's error into a failure: unavailable if it may pass, and else internal.
func explain(ctx context.Context, err error) error {
	if _, isFailure := errors.AsType[*sandbox.Failure](err); err == nil || isFailure {
		return err
	}
	if ctx.Err() != nil {
		return problem.CallerGone(ctx)
	}
	detail := outage(err)
	if detail == "" {
		return sandbox.AsFailure(err)
	}
	return &sandbox.Failure{Code: sandbox.CodeUnavailable, Detail: detail, RetryAfter: time.Second, Cause: err}
}

// errCorrupt marks stored data that does not decode, which no retry will mend.
var errCorrupt = errors.New("stored data is corrupt")

func outage(err error) string {
	const down, full = "the database is unavailable", "the database's disk is full: nothing was written"
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_FULL:
			return full
		case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
			return "the database's disk is full or failing"
		case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_INTERRUPT:
			return down
		}
		return ""
	}
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return down
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		const diskFull, readOnly = "53100", "25006"
		// The classes: connection, rollback, resources, operator's intervention, system error.
		switch class := e.Code[:2]; {
		case e.Code == diskFull:
			return full
		case e.Code == readOnly, class == "08", class == "40", class == "53", class == "57", class == "58":
			return down
		}
		return ""
	}
	if errors.Is(err, errCorrupt) || errors.Is(err, sql.ErrNoRows) {
		return ""
	}
	return down // what the database did not say itself is the network's
}
