package store

import (
	"context"
	"database/sql/driver"

	"modernc.org/sqlite"
)

// maxPrepared bounds one connection's statements, since some queries have a page's size in their text.
const maxPrepared = 128

// preparingConnector opens connections to a SQLite file that keep their compiled statements, as pgx does for
// PostgreSQL. Compiling a write takes about as long as running it, and all tenants wait for the one writer.
type preparingConnector struct{ name string }

func (preparingConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c preparingConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(c.name)
	if err != nil {
		return nil, err
	}
	return &preparingConn{conn.(sqliteConn), map[string]sqliteStatement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparingConn relies on a query's rows being closed before the connection's next query, as [session] does.
type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStatement
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args)
}

func (c *preparingConn) statement(ctx context.Context, query string) (sqliteStatement, error) {
	if statement := c.prepared[query]; statement != nil {
		return statement, nil
	}
	if len(c.prepared) == maxPrepared {
		c.forget()
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	c.prepared[query] = statement.(sqliteStatement)
	return c.prepared[query], nil
}

func (c *preparingConn) forget() {
	for _, statement := range c.prepared {
		_ = statement.Close() // it only repeats the error of its last run
	}
	clear(c.prepared)
}

func (c *preparingConn) Close() error {
	c.forget()
	return c.sqliteConn.Close()
}
