package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// namespaceKeeper is the part of a client that lists and creates namespaces.
type namespaceKeeper interface {
	// namespacesBeside lists the namespaces that have a namespace's parent, and may list others.
	namespacesBeside(ctx context.Context, namespace Name) ([]Name, error)
	// namespaceObstacle says why a namespace cannot be created, and what to do. It is empty if nothing is known.
	namespaceObstacle(namespace Name) string
	createNamespace(ctx context.Context, namespace Name) error
	// needsParents reports whether a namespace's parent must be created before it.
	needsParents() bool
}

// Vetting is what it would take to register a table whose name is free.
type Vetting struct {
	// Obstacle is that of the table, or of a namespace that it needs.
	Obstacle string
	// Missing lists the namespaces to create first, from the outermost.
	Missing []Name
	// Similar, if set, is a namespace of which the first of those may be a misspelling.
	Similar string
}

// NewNamespaces spells those that are missing.
func (v Vetting) NewNamespaces() (names []string) {
	for _, namespace := range v.Missing {
		names = append(names, namespace.String())
	}
	return names
}

// Vet finds what stands between a new table and its entry.
func (o *Opened) Vet(ctx context.Context, table NewTable) (v Vetting, err error) {
	v.Missing, err = o.missingNamespaces(ctx, table.Name.Named(""))
	if err != nil {
		return v, err
	}
	if len(v.Missing) > 0 {
		if v.Obstacle = o.keeper.namespaceObstacle(table.Name.Named("")); v.Obstacle != "" {
			return v, nil
		}
		// Not everyone who may create a namespace may list them, and the hint can be done without.
		others, _ := o.keeper.namespacesBeside(ctx, v.Missing[0])
		v.Similar = mostSimilar(v.Missing[0], others)
	}
	v.Obstacle, err = o.Obstacle(ctx, table)
	return v, err
}

func (o *Opened) missingNamespaces(ctx context.Context, namespace Name) (missing []Name, _ error) {
	for ; len(namespace.Namespace) > 0; namespace = namespace.parent() {
		err := o.CheckNamespace(ctx, namespace)
		if !errors.Is(err, ErrNoNamespace) || o.keeper == nil {
			return missing, err
		}
		missing = slices.Insert(missing, 0, namespace)
		if !o.keeper.needsParents() {
			break
		}
	}
	return missing, nil
}

// CreateNamespaces creates those that Vet found missing, unless somebody has since.
func (o *Opened) CreateNamespaces(ctx context.Context, missing []Name) error {
	for _, namespace := range missing {
		if err := o.ensureNamespace(ctx, namespace); err != nil {
			return err
		}
	}
	return nil
}

func (o *Opened) ensureNamespace(ctx context.Context, namespace Name) error {
	// A batch's tables take turns, so that only the first asks.
	o.creating.Lock()
	defer o.creating.Unlock()
	if err := o.CheckNamespace(ctx, namespace); !errors.Is(err, ErrNoNamespace) {
		return err
	}
	err := o.keeper.createNamespace(ctx, namespace)
	// Servers tell the loser of a race so in many ways, some with their database's own error.
	if err == nil || o.CheckNamespace(ctx, namespace) == nil {
		return nil
	}
	return fmt.Errorf("the namespace cannot be created: %w. Once somebody has created it, apply the plan again", notARace{err})
}

// notARace hides that an error is a conflict, which a writer would take for a commit to its table.
type notARace struct{ error }

func (n notARace) Is(target error) bool {
	return !errors.Is(errTaken, target) && errors.Is(n.error, target)
}

// parent is the namespace that holds a namespace. That of a top one has no levels.
func (n Name) parent() Name {
	return Name{Catalog: n.Catalog, Namespace: n.Namespace[:len(n.Namespace)-1]}
}

// mostSimilar returns the nearest name that a slip or two of the keyboard would turn into a namespace's.
func mostSimilar(namespace Name, others []Name) (similar string) {
	wanted := strings.ToLower(namespace.database())
	fewest := min(len(wanted)/2, 2) + 1
	slices.SortFunc(others, func(a, b Name) int { return strings.Compare(a.String(), b.String()) })
	for _, other := range others {
		slips := smetrics.WagnerFischer(wanted, strings.ToLower(other.database()), 1, 1, 1)
		if slips < fewest && other.String() != namespace.String() {
			similar, fewest = other.String(), slips
		}
	}
	return similar
}

// cannotCreate words an obstacle that another name would cure.
func cannotCreate(namespace Name, rule string) string {
	plain := Name{Catalog: namespace.Catalog, Namespace: []string{plainName(namespace.Named(namespace.database())).Table}}
	return fmt.Sprintf("The namespace %s does not exist, and %s. Name one such as %s, which {namespace:plain} gives in a config.",
		namespace, rule, plain)
}

// databaseObstacle is that of a metastore, where every engine can name only a database of one plain word.
func databaseObstacle(namespace Name, longest int) string {
	switch name := namespace.database(); {
	case len(namespace.Namespace) > 1:
		return cannotCreate(namespace, "the catalog has no nested ones")
	case notInWord.MatchString(name):
		return cannotCreate(namespace, "some engines open no database whose name has more than letters, digits and underscores")
	default:
		return namespaceTooLong(namespace, longest)
	}
}

func namespaceTooLong(namespace Name, longest int) string {
	if len([]rune(namespace.database())) <= longest {
		return ""
	}
	return fmt.Sprintf("The catalog takes namespaces of up to %d characters. Name a shorter one than %s.", longest, namespace)
}

// topLevel names namespaces that have no parent.
func topLevel(catalog string, names []string) (namespaces []Name) {
	for _, name := range names {
		namespaces = append(namespaces, Name{Catalog: catalog, Namespace: []string{name}})
	}
	return namespaces
}
