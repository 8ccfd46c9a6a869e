package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

const createNamespaceEndpoint = "POST /v1/{prefix}/namespaces"

func (c *rest) needsParents() bool { return true }

func (c *rest) namespaceObstacle(namespace Name) string {
	if len(c.endpoints) > 0 && !slices.Contains(c.endpoints, createNamespaceEndpoint) {
		return fmt.Sprintf("The namespace %s does not exist, and the catalog lets no client create one. Check the name, or have it created.",
			namespace)
	}
	return ""
}

func (c *rest) createNamespace(ctx context.Context, namespace Name) error {
	request := map[string]any{"namespace": namespace.Namespace, "properties": settings{}}
	return c.failed(namespace, c.exchange(ctx, http.MethodPost, c.base+"/namespaces", request, nil))
}

func (c *rest) namespacesBeside(ctx context.Context, namespace Name) (all []Name, _ error) {
	address := c.base + "/namespaces"
	query := url.Values{}
	if parent := namespace.parent(); len(parent.Namespace) > 0 {
		levels, err := url.PathUnescape(strings.TrimPrefix(c.namespaceURL(parent), address+"/"))
		if err != nil {
			return nil, c.failed(parent, err)
		}
		query.Set("parent", levels)
	}
	for {
		var page struct {
			Namespaces [][]string
			Next       string `json:"next-page-token"`
		}
		if err := c.exchange(ctx, http.MethodGet, strings.TrimSuffix(address+"?"+query.Encode(), "?"), nil, &page); err != nil {
			return nil, c.failed(namespace.parent(), err)
		}
		for _, levels := range page.Namespaces {
			all = append(all, Name{Catalog: namespace.Catalog, Namespace: levels})
		}
		switch page.Next {
		case "":
			return all, nil
		case query.Get("pageToken"):
			return nil, c.failed(namespace.parent(), errRepeatedPage)
		}
		query.Set("pageToken", page.Next)
	}
}

// foreseenProperties returns a namespace's properties or, if it is yet to be created, those that tell the server's rules.
func (c *rest) foreseenProperties(ctx context.Context, namespace Name) (settings, error) {
	properties, err := c.namespaceProperties(ctx, namespace)
	if !errors.Is(err, ErrNoNamespace) {
		return properties, err
	}
	if properties, err = c.surroundingProperties(ctx, namespace); properties["location"] == "" {
		return properties, err
	}
	location := storage.Join(properties["location"], namespace.Namespace[len(namespace.Namespace)-1])
	return merged(properties, settings{"location": location}), err
}

// surroundingProperties are those of a namespace's parent. At the top, the configuration or any other namespace stands in for it.
func (c *rest) surroundingProperties(ctx context.Context, namespace Name) (settings, error) {
	if len(namespace.Namespace) > 1 {
		return c.foreseenProperties(ctx, namespace.parent())
	}
	if base := c.defaults["default-base-location"]; base != "" {
		return settings{"location": base}, nil
	}
	// Without the right to look, the server still checks.
	others, _ := c.namespacesBeside(ctx, namespace)
	if len(others) == 0 {
		return nil, nil
	}
	properties, _ := c.namespaceProperties(ctx, others[0])
	if location := properties["location"]; location != "" {
		properties["location"] = storage.Dir(strings.TrimRight(location, "/"))
	}
	return properties, nil
}
