package store

import (
	"context"
	"database/sql"
	"fmt"
)

// sweepStep is how many rows one transaction of a sweep deletes, so that other writes get their turns.
const sweepStep = 500

// deleteInSteps deletes the rows of a table that match. key lists the columns of its primary key.
func (s *Store) deleteInSteps(ctx context.Context, table, key, where string, args ...any) error {
	step := fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)`,
		table, key, where, sweepStep)
	for deleted := int64(sweepStep); deleted == sweepStep; {
		err := s.main.write(ctx, func(q session) (err error) {
			deleted, err = q.affect(step, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tenantsWhere runs a query that selects tenants' ids.
func (s *Store) tenantsWhere(ctx context.Context, query string, args ...any) (tenants []int64, err error) {
	err = s.main.read(ctx, func(q session) error {
		return q.each(query, args, func(rows *sql.Rows) error {
			tenants = append(tenants, 0)
			return rows.Scan(&tenants[len(tenants)-1])
		})
	})
	return tenants, err
}
