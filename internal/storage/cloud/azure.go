package cloud

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/xlate-tables/xlate/internal/storage"
)

func (c *connector) openAzure(_ context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	if err := storage.Azure.Check(settings); err != nil {
		return nil, err
	}
	account, err := findAzureAccount(address.Host, settings)
	if err != nil {
		return nil, err
	}
	bucket := &azureBucket{address: address}
	if err := c.logIn(bucket, account, settings); err != nil {
		return nil, &storage.Failure{Cause: err, Unsent: true}
	}
	return bucket, nil
}

// azureBucket is a storage.Bucket on Azure's SDK for the Blob API.
type azureBucket struct {
	client  *container.Client
	address storage.Address
	// identity is nil unless the client logs in with tokens.
	identity azcore.TokenCredential
	// sharedKey is nil unless it logs in with the account's key.
	sharedKey *container.SharedKeyCredential

	tokenMu sync.Mutex
	token   azcore.AccessToken // for copies
}

func (b *azureBucket) Get(ctx context.Context, key string, offset, length int64) ([]byte, int64, error) {
	return tailByStart(offset, length, func(offset int64) ([]byte, int64, error) { return b.read(ctx, key, offset, length) })
}

func (b *azureBucket) read(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error) {
	// A count of 0 asks for the rest of the file.
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(length, 0)}}
	err = withFailure(ctx, func(ctx context.Context) error {
		response, err := b.client.NewBlobClient(key).DownloadStream(ctx, options)
		if err != nil {
			return err
		}
		answer := download{response.Body, valueOf(response.ContentLength), valueOf(response.ContentRange)}
		data, size, err = answer.read(storage.Join(b.address.String(), key), offset, length)
		return err
	})
	return data, size, err
}

func (b *azureBucket) Head(ctx context.Context, key string) (object storage.Object, err error) {
	err = withFailure(ctx, func(ctx context.Context) error {
		properties, err := b.client.NewBlobClient(key).GetProperties(ctx, nil)
		if err == nil {
			object = storage.Object{Location: key, Size: valueOf(properties.ContentLength), Modified: valueOf(properties.LastModified)}
			object.IsDir = marksFolder(properties.Metadata)
		}
		return err
	})
	return object, err
}

func (b *azureBucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	options := &container.ListBlobsHierarchyOptions{
		Prefix:     &query.Prefix,
		Marker:     optional(query.Token),
		MaxResults: new(int32(query.Limit)),
	}
	err = withFailure(ctx, func(ctx context.Context) error {
		page, err := b.client.NewListBlobsHierarchyPager(delimiter(query), options).NextPage(ctx)
		if err != nil {
			return err
		}
		if page.Segment == nil {
			return errNoListing
		}
		for _, item := range page.Segment.BlobItems {
			properties := valueOf(item.Properties)
			objects = append(objects, listed(valueOf(item.Name), valueOf(properties.ContentLength), valueOf(properties.LastModified)))
		}
		for _, folder := range page.Segment.BlobPrefixes {
			objects = append(objects, storage.Object{Location: valueOf(folder.Name), IsDir: true})
		}
		next = valueOf(page.NextMarker)
		return nil
	})
	return objects, next, err
}

func (b *azureBucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	options := &blockblob.UploadOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentType: new(contentType)}}
	if ifAbsent {
		absent := &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: absent}
	}
	return withFailure(ctx, func(ctx context.Context) error {
		_, err := b.client.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), options)
		return err
	})
}

// marksFolder recognises a hierarchical namespace's folder, and the blob with which Hadoop's wasb stands in for one.
func marksFolder(metadata map[string]*string) bool {
	for name, value := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return isTrue(valueOf(value))
		}
	}
	return false
}

func (b *azureBucket) Delete(ctx context.Context, key string) error {
	remove := func(ctx context.Context) error {
		_, err := b.client.NewBlobClient(key).Delete(ctx, nil)
		return err
	}
	err := withFailure(ctx, remove)
	if failure, ok := errors.AsType[*storage.Failure](err); ok && failure.Code == "OperationNotSupportedOnDirectory" {
		return withFailure(context.WithValue(ctx, folderDeletion{}, true), remove)
	}
	return err
}

// Encryption is the account's affair, and no setting asks for it.
func (b *azureBucket) Encryption() string { return "" }

// Obstacle reads the rights that a SAS token states.
func (b *azureBucket) Obstacle(change storage.Change) string {
	address, err := url.Parse(b.client.URL())
	if err != nil {
		return ""
	}
	switch rights := address.Query().Get("sp"); {
	case rights == "":
		return ""
	case change == storage.Writing && !strings.ContainsAny(rights, "wc"):
		return "The SAS token gives no right to write. Use one that does, or give a --target that other credentials reach."
	case change == storage.Deleting && !strings.Contains(rights, "d"):
		return "The SAS token gives no right to delete. Use one that does."
	default:
		return ""
	}
}
