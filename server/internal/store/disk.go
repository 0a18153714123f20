package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Writers stop in the order of their importance, each while the disk still has room for the next:
// first logs, then code and state. Settings and deletions never stop, and have the rest.
const (
	leastReserve, mostReserve = 16 << 20, 256 << 20
	// Logs leave a tenth of the disk, within those bounds. Code and state leave a quarter of that.
	logsReserveDivisor, dataReserveDivisor = 10, 4

	ballastBytes = 4 << 20
)

// errDiskReserved is the cause of a write that was not tried.
var errDiskReserved = errors.New("the data folder's disk is nearly full, and the rest is kept for settings and deletions")

// diskSpace is the state of the disk that holds SQLite's files.
type diskSpace struct{ free, reserve int64 }

// disk measures the disk. That of PostgreSQL is not known.
func (s *Store) disk() (space diskSpace, known bool) {
	var stat syscall.Statfs_t
	if s.Shared() || syscall.Statfs(s.dir, &stat) != nil || stat.Blocks == 0 {
		return space, false
	}
	bytes := func(blocks uint64) int64 { return int64(blocks * uint64(stat.Bsize)) }
	reserve := min(max(bytes(stat.Blocks)/logsReserveDivisor, leastReserve), mostReserve)
	return diskSpace{free: bytes(stat.Bavail), reserve: reserve}, true
}

// LogRoom is how many more bytes of the disk logs may take. Below zero, [Store.AppendLogs] refuses them.
func (s *Store) LogRoom() (bytes int64, known bool) {
	space, known := s.disk()
	return space.free - space.reserve, known
}

// checkRoomForData fails unless code or state may grow by so many bytes.
func (s *Store) checkRoomForData(bytes int64) error {
	// What is written is on the disk twice for a while, since it passes through the write-ahead log.
	if space, known := s.disk(); known && space.free-2*bytes < space.reserve/dataReserveDivisor {
		return errDiskReserved
	}
	return nil
}

// tendBallast keeps a file that takes a little of the disk, and deletes it when another program has
// taken all the rest. The room then goes to settings and deletions, since all other writes have stopped.
func (s *Store) tendBallast() {
	space, known := s.disk()
	if !known {
		return
	}
	path := filepath.Join(s.dir, ballastFile)
	if space.free < ballastBytes/4 {
		_ = os.Remove(path) // it may be gone already
		return
	}
	if _, err := os.Stat(path); err != nil && space.free > space.reserve+ballastBytes {
		// Random bytes take their full room also on a file system that compresses.
		content := make([]byte, ballastBytes)
		_, _ = rand.Read(content)              // it never fails
		_ = os.WriteFile(path, content, 0o600) // the store works without it
	}
}

// fileUse is how the pages of a SQLite file are used.
type fileUse struct {
	bytes, freeBytes int64
	// shrinkable is false for a file that an early release made, which lacks the map for moving pages.
	shrinkable bool
}

func (d database) use(ctx context.Context) (use fileUse, err error) {
	err = d.writer.QueryRowContext(ctx, `SELECT page_count * page_size, freelist_count * page_size, auto_vacuum > 0
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum`).
		Scan(&use.bytes, &use.freeBytes, &use.shrinkable)
	return use, err
}

// ShrinkLogs gives the space of deleted records back to the disk. PostgreSQL sees to that itself.
func (s *Store) ShrinkLogs(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	return explain(ctx, s.shrinkLogs(ctx))
}

func (s *Store) shrinkLogs(ctx context.Context) error {
	// A little free space is cheaper to use again than to give back, and short steps let new records through.
	const leastWorthFreeing, pagesPerStep = 1 << 20, 128
	use, err := s.logs.use(ctx)
	if err != nil {
		return err
	}
	if use.freeBytes < leastWorthFreeing {
		return s.spareDisk(ctx)
	}
	if !use.shrinkable {
		return s.rewriteLogs(ctx, use)
	}
	writer, step := session{ctx, s.logs.writer}, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pagesPerStep)
	for use.freeBytes > 0 {
		if err := s.spareDisk(ctx); err != nil {
			return err
		}
		// Each row of the result is one page.
		if err := writer.each(step, nil, func(*sql.Rows) error { return nil }); err != nil {
			return err
		}
		use, err = s.logs.use(ctx)
		if err != nil {
			return err
		}
	}
	return s.logs.checkpoint(ctx)
}

// checkpoint empties the write-ahead log into the file. Only then does either of them get smaller.
func (d database) checkpoint(ctx context.Context) error {
	return session{ctx, d.writer}.exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
}

// spareDisk keeps the write-ahead log of the logs empty while the disk is short. Deleting writes to it too.
func (s *Store) spareDisk(ctx context.Context) error {
	s.tendBallast()
	if room, known := s.LogRoom(); known && room < 0 {
		return s.logs.checkpoint(ctx)
	}
	return nil
}

// rewriteLogs makes an old file shrinkable. That holds up new records, and needs room for two copies of
// the live ones, so it waits until it frees a good part of the file.
func (s *Store) rewriteLogs(ctx context.Context, use fileUse) error {
	space, known := s.disk()
	if use.freeBytes < use.bytes/4 || known && space.free < 2*(use.bytes-use.freeBytes) {
		return nil
	}
	if err := (session{ctx, s.logs.writer}).exec(`PRAGMA auto_vacuum = INCREMENTAL; VACUUM`); err != nil {
		return err
	}
	return s.logs.checkpoint(ctx)
}
