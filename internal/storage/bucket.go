package storage

import "context"

// Bucket is one bucket or container of an object store. Each method tries
// once; its errors are of type *Failure, or past retrying.
type Bucket interface {
	// Get returns up to length bytes, all if it is negative, and the object's
	// size. A negative offset asks for the last length bytes.
	Get(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error)
	// Head describes an object. Its Location is the key.
	Head(ctx context.Context, key string) (Object, error)
	// List returns a page of the keys with a prefix, and the next page's token.
	List(ctx context.Context, query Query) (objects []Object, next string, err error)
	Put(ctx context.Context, key string, data []byte, ifAbsent bool) error
	Delete(ctx context.Context, key string) error
	// Obstacle is Store's, for what the client's settings and credentials rule out.
	Obstacle(change Change) string
	// Encryption is Store's.
	Encryption() string

	// StartUpload begins a file that is sent in parts, and returns the upload's ID.
	StartUpload(ctx context.Context, key string) (id string, err error)
	// PutPart sends a part. An upload's parts are sent one at a time and in
	// order, unless the store copies some.
	PutPart(ctx context.Context, upload Upload, part Part) (Receipt, error)
	// CopyPart has the store take a part from one of its own files.
	CopyPart(ctx context.Context, upload Upload, number int, from Range) (Receipt, error)
	// FinishUpload makes the file appear, unless its last part has done so.
	FinishUpload(ctx context.Context, upload Upload, receipts []Receipt) error
	// AbortUpload discards the parts, where the store has a call for that.
	AbortUpload(ctx context.Context, upload Upload) error
}

// Upload names a file that is being sent in parts.
type Upload struct{ Key, ID string }

// Part is a part of an upload.
type Part struct {
	// Number counts from 1.
	Number int
	Offset int64
	Data   []byte
	Last   bool
	// SentCRC32C covers this part and all that were sent, not copied, before it.
	SentCRC32C uint32
}

// Range is part of a file, in a bucket that has the same credentials as the upload's.
type Range struct {
	Bucket         Bucket
	Key            string
	Offset, Length int64
}

// Receipt is what a store must be told of a part to finish the upload.
type Receipt struct{ ID, Checksum string }

// Query asks for one page of a listing.
type Query struct {
	Prefix, Token string
	// Recursive lists the keys below folders in place of the folders.
	Recursive bool
	Limit     int
}

// Opener returns a bucket's client, given settings that are Respelled.
// The clouds' SDKs live in another package, so that code that only uses a
// Store builds quickly.
type Opener func(ctx context.Context, address Address, settings map[string]string) (Bucket, error)
