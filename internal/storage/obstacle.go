package storage

import (
	"context"
	"errors"
)

// Change is what a plan will do to a folder.
type Change int

// The changes.
const (
	Writing Change = iota
	Deleting
)

// Obstacle implements Store.
func (r *remote) Obstacle(ctx context.Context, dir string, change Change) (string, error) {
	t, err := r.resolve(dir)
	if err != nil {
		return "", err
	}
	settings, _ := t.grant.current()
	switch obstacle := deletionObstacle(t.address, settings); {
	case t.grant.readOnly != "":
		return t.grant.readOnly, nil
	case t.address.isTableBucket():
		return "S3 Tables keeps that bucket for one table's own files. Give a --target in another bucket.", nil
	case t.address.isOneLake() && isFabricFolder(t.key):
		return "Fabric manages that folder of OneLake. Give a --target below an item's Files or Tables.", nil
	case change == Deleting && obstacle != "":
		return "The setting " + obstacle + ".", nil
	}
	client, err := r.currentClient(ctx, t)
	if err != nil {
		return "", err
	}
	return client.Obstacle(change), nil
}

// Encryption implements Store.
func (r *remote) Encryption(ctx context.Context, dir string) (string, error) {
	t, err := r.resolve(dir)
	if err != nil {
		return "", err
	}
	client, err := r.currentClient(ctx, t)
	if err != nil {
		return "", err
	}
	return client.Encryption(), nil
}

// currentClient is for questions that take no request.
func (r *remote) currentClient(ctx context.Context, t target) (Bucket, error) {
	settings, identity := t.grant.current()
	client, err := r.client(ctx, t, settings, identity)
	if failure, ok := errors.AsType[*Failure](err); ok {
		return nil, failure.explain(t.location, t.address, settings)
	}
	return client, err
}

// deletionObstacle starts with the name of a setting that forbids a plain delete, or is empty.
func deletionObstacle(address Address, settings map[string]string) string {
	switch {
	case address.Scheme != "s3":
		return ""
	case settings["s3.delete-enabled"] == "false":
		return "s3.delete-enabled is false; to let xlate delete the files that it wrote, set it to true in your own configuration"
	}
	for _, value := range Below(settings, "s3.delete.tags.") {
		if value != "" {
			return "s3.delete.tags asks for a file to be tagged before it is deleted, which is not supported; " + waiveAdvice
		}
	}
	return ""
}
