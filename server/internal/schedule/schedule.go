// Package schedule reads cron expressions, and says when each is next due. It knows nothing of what then runs.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/robfig/cron/v3"
)

// Schedule is a series of times. Every node works out the same one.
type Schedule struct {
	// every is the interval of an @every schedule, and fields is any other.
	every  time.Duration
	fields *cron.SpecSchedule
	zone   *time.Location
}

// Zone finds a time zone by its IANA name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf(`%q is not a time zone such as "Europe/Berlin"`, name)
	}
	return zone, nil
}

// Parse reads five fields, a name such as @daily, or @every and an interval.
func Parse(expression string, zone *time.Location) (*Schedule, error) {
	expression = strings.TrimSpace(expression)
	if interval, found := strings.CutPrefix(expression, "@every "); found {
		every, err := time.ParseDuration(strings.TrimSpace(interval))
		if err != nil || every < time.Second || every%time.Second != 0 {
			return nil, errors.New(`@every takes whole seconds, from one up, as in "@every 90s" or "@every 2h"`)
		}
		return &Schedule{every: every}, nil
	}
	if strings.Contains(expression, "TZ=") {
		return nil, errors.New("give the time zone as timeZone")
	}
	parsed, err := cron.ParseStandard(withSundayAsZero(expression))
	fields, isFields := parsed.(*cron.SpecSchedule)
	if err != nil || !isFields {
		return nil, errors.New(`must be minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-7), as in "30 9 * * 1-5", ` +
			`or "@daily" or "@every 5m"`)
	}
	s := &Schedule{fields: fields, zone: zone}
	if s.Next(time.Now()).IsZero() {
		return nil, errors.New("names a day that does not come")
	}
	return s, nil
}

// endsInSeven matches 7, and ranges up to it such as 5-7 and 1-7/2.
var endsInSeven = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-7]))?$`) })

// withSundayAsZero rewrites the weekdays for the parser, which knows Sunday only as 0. A crontab may also call it 7.
func withSundayAsZero(expression string) string {
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return expression
	}
	var days []string
	for item := range strings.SplitSeq(fields[4], ",") {
		match := endsInSeven().FindStringSubmatch(item)
		if match == nil {
			days = append(days, item)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(match[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	fields[4] = strings.Join(days, ",")
	return strings.Join(fields, " ")
}

// Next is the first time of the series after t, or zero if there is none within five years.
//
// When the clocks change, a schedule that names hours runs once for each time that it names: a time
// that is skipped runs that much later, and one that comes twice runs the first time. A schedule for
// every hour follows real time.
func (s *Schedule) Next(t time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if s.fields == nil {
		seconds := int64(s.every / time.Second)
		return time.Unix((t.Unix()/seconds+1)*seconds, 0)
	}
	if s.fields.Hour&everyHour == everyHour {
		return s.fields.Next(t.In(s.zone))
	}
	for reading := s.reading(t); ; {
		reading = s.fields.Next(reading)
		if reading.IsZero() {
			return reading
		}
		if next := s.instant(reading); next.After(t) {
			return next
		}
	}
}

// reading is what the zone's clocks show at an instant. It is given in UTC, whose clocks never change.
func (s *Schedule) reading(instant time.Time) time.Time {
	_, offset := instant.In(s.zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// instant is when the zone's clocks first show a reading, or would have if they had not been put forward.
func (s *Schedule) instant(reading time.Time) time.Time {
	withOffsetAt := func(t time.Time) time.Time { return reading.Add(t.Sub(s.reading(t))) }
	before, after := withOffsetAt(reading.AddDate(0, 0, -1)), withOffsetAt(reading.AddDate(0, 0, 1))
	if !s.reading(before).Equal(reading) && s.reading(after).Equal(reading) {
		return after
	}
	return before
}
