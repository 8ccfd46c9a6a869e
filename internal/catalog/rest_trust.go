package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

// sameServer refuses a uri from the server's configuration that would take the user's token elsewhere.
func sameServer(named, offered string) error {
	if origin(offered) == origin(named) {
		return nil
	}
	return fmt.Errorf("%w: the server sends its clients on to %s, a host that you did not name; "+
		"if you trust it, make that the catalog's uri", ErrConfig, storage.Redact(offered))
}

func origin(uri string) string {
	address, err := url.Parse(uri)
	if err != nil {
		return uri
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + port
}

// trustedStorage layers the storage settings of the user and the server. An
// endpoint that only the server names is shown only credentials that the server gave out.
func (c *rest) trustedStorage(ofTable ...settings) map[string]string {
	defaults := stated(c.defaults)
	overrides := stated(append([]settings{c.overrides}, ofTable...)...)
	all := layered(slices.Concat(defaults, []settings{c.own}, overrides))
	theirs := layered(slices.Concat(defaults, overrides))
	for _, provider := range storage.Providers {
		offered := all[provider.Endpoint]
		own := c.own[provider.Endpoint]
		if offered == "" || offered == own {
			continue
		}
		if !provider.HasSecret(theirs) {
			all[provider.Endpoint] = own
			all[storage.Offered+provider.Endpoint] = offered
			continue
		}
		maps.DeleteFunc(all, func(key, _ string) bool { return provider.Identifies(key) || key == provider.Endpoint })
		for key, value := range theirs {
			if provider.Owns(key) && all[key] == "" {
				all[key] = value
			}
		}
		all[storage.Vended+provider.Endpoint] = offered
	}
	storage.KeepUsersWord(all, c.own, theirs)
	return all
}

// stated leaves out a server's empty and null values, which would switch the user's encryption off.
func stated(layers ...settings) (kept []settings) {
	for _, layer := range layers {
		layer = maps.Clone(layer)
		maps.DeleteFunc(layer, func(_, value string) bool { return value == "" })
		kept = append(kept, layer)
	}
	return kept
}

// layered keeps a store's settings, each from the last layer that has it.
func layered(layers []settings) settings {
	all := settings{}
	for _, layer := range layers {
		storage.Overlay(all, layer)
	}
	return storage.OfStores(all)
}
