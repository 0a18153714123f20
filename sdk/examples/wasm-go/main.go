// This handler quotes a price from an upstream service, and counts its quotes.
//
//	GOOS=wasip1 GOARCH=wasm go build -o quote.wasm ./sdk/examples/wasm-go
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/url"
	"strconv"

	"github.com/paddock-sandbox/paddock/sdk/guest"
)

func main() { guest.Serve(http.HandlerFunc(quote)) }

func quote(w http.ResponseWriter, r *http.Request) {
	var config struct{ Prices, Currency string }
	must(guest.Config(&config))

	sku := r.URL.Query().Get("sku")
	reply, err := guest.Grant("fetch").Client().Get(config.Prices + "/" + url.PathEscape(sku))
	must(err)
	defer reply.Body.Close()
	var price struct{ Cents int }
	must(json.NewDecoder(reply.Body).Decode(&price))

	number := nextNumber()
	guest.Logf(guest.Info, "quote %d is for %s", number, sku)
	w.Header().Set("Content-Type", "application/json")
	must(json.NewEncoder(w).Encode(map[string]any{"quote": number, "cents": price.Cents, "currency": config.Currency}))
}

// nextNumber is safe beside other invocations: a swap that loses is tried again.
func nextNumber() int {
	for {
		last, found, err := guest.Get("quotes")
		must(err)
		var expected *string
		if found {
			expected = &last
		}
		number, _ := strconv.Atoi(last)
		swapped, err := guest.Swap("quotes", expected, new(strconv.Itoa(number+1)))
		must(err)
		if swapped {
			return number + 1
		}
	}
}

// must gives up. If err is the host's refusal, the caller gets that failure, with this line.
func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
