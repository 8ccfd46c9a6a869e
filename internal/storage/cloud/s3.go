package cloud

import (
	"bytes"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/xlate-tables/xlate/internal/storage"
)

// s3Bucket is a storage.Bucket on AWS's SDK.
type s3Bucket struct {
	client  *s3.Client
	address storage.Address
	// name is the bucket's, or that of the access point through which it is reached.
	name     string
	sendsMD5 bool
	s3Protection
}

func (b *s3Bucket) Get(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error) {
	input := &s3.GetObjectInput{
		Bucket:               &b.name,
		Key:                  &key,
		Range:                optional(rangeHeader(offset, length)),
		SSECustomerAlgorithm: b.customerAlgorithm,
		SSECustomerKey:       b.customerKey,
		SSECustomerKeyMD5:    b.customerKeyMD5,
	}
	err = withFailure(ctx, func(ctx context.Context) error {
		output, err := b.client.GetObject(ctx, input)
		if err != nil {
			return err
		}
		answer := download{output.Body, valueOf(output.ContentLength), valueOf(output.ContentRange)}
		data, size, err = answer.read(storage.Join(b.address.String(), key), offset, length)
		return err
	})
	return data, size, err
}

func (b *s3Bucket) Head(ctx context.Context, key string) (object storage.Object, err error) {
	input := &s3.HeadObjectInput{
		Bucket:               &b.name,
		Key:                  &key,
		SSECustomerAlgorithm: b.customerAlgorithm,
		SSECustomerKey:       b.customerKey,
		SSECustomerKeyMD5:    b.customerKeyMD5,
	}
	err = withFailure(ctx, func(ctx context.Context) error {
		output, err := b.client.HeadObject(ctx, input)
		if err == nil {
			object = storage.Object{Location: key, Size: valueOf(output.ContentLength), Modified: valueOf(output.LastModified)}
		}
		return err
	})
	return object, err
}

func (b *s3Bucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	input := &s3.ListObjectsV2Input{
		Bucket:            &b.name,
		Prefix:            optional(query.Prefix),
		Delimiter:         optional(delimiter(query)),
		ContinuationToken: optional(query.Token),
		MaxKeys:           new(int32(query.Limit)),
	}
	err = withFailure(ctx, func(ctx context.Context) error {
		page, err := b.client.ListObjectsV2(ctx, input)
		if err != nil {
			return err
		}
		for _, item := range page.Contents {
			objects = append(objects, listed(valueOf(item.Key), valueOf(item.Size), valueOf(item.LastModified)))
		}
		for _, folder := range page.CommonPrefixes {
			objects = append(objects, storage.Object{Location: valueOf(folder.Prefix), IsDir: true})
		}
		next = valueOf(page.NextContinuationToken)
		switch {
		case len(objects) == 0 && page.IsTruncated == nil && page.Name == nil:
			return errNoListing // the SDK takes any page, or none, for an empty listing
		case valueOf(page.IsTruncated) && next == "":
			return permanent{fmt.Errorf("%s: the store cuts a listing short, and gives no token for the rest; "+
				"upgrade it to a version that has ListObjectsV2", storage.Join(b.address.String(), query.Prefix))}
		default:
			return nil
		}
	})
	return objects, next, err
}

// Put takes one request. The check for conditional writes proves nothing about
// multipart uploads, where some stores ignore them.
func (b *s3Bucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	input := &s3.PutObjectInput{
		Bucket:               &b.name,
		Key:                  &key,
		Body:                 bytes.NewReader(data),
		ContentType:          new(contentType),
		ServerSideEncryption: b.encryption,
		SSEKMSKeyId:          b.kmsKey,
		SSECustomerAlgorithm: b.customerAlgorithm,
		SSECustomerKey:       b.customerKey,
		SSECustomerKeyMD5:    b.customerKeyMD5,
		ACL:                  b.acl,
		StorageClass:         b.storageClass,
		Tagging:              b.tagging,
	}
	if b.sendsMD5 && b.partChecksum() == "" {
		input.ContentMD5 = md5Of(data)
	}
	if ifAbsent {
		input.IfNoneMatch = new("*")
	}
	return withFailure(ctx, func(ctx context.Context) error {
		output, err := b.client.PutObject(ctx, input)
		if err == nil && !b.isConfirmedBy(output) {
			return permanent{fmt.Errorf("%s: the store took the file without the encryption of s3.sse.type, %s; "+
				"clear it with xlate plan --revert, and turn that encryption on in the store",
				storage.Join(b.address.String(), key), b.kind)}
		}
		return err
	})
}

func (b *s3Bucket) Delete(ctx context.Context, key string) error {
	return withFailure(ctx, func(ctx context.Context) error {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key})
		return err
	})
}
