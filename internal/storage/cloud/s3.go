package cloud

import (
	"bytes"
	"cmp"
	"context"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/xlate-tables/xlate/internal/storage"
)

func (c *connector) openS3(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	loaded, err := AWSConfig(ctx, c.logins, "s3", settings)
	if err != nil {
		return nil, &storage.Failure{Cause: err, Unsent: true}
	}
	// The SDK resolves AWS_ENDPOINT_URL and the like when it makes a client.
	configured := aws.ToString(s3.NewFromConfig(loaded).Options().BaseEndpoint)
	endpoint := cmp.Or(settings[storage.S3.Endpoint], configured, os.Getenv("AWS_S3_ENDPOINT"), os.Getenv("AWS_ENDPOINT"))
	anonymous := settings["s3.anonymous"]
	if anonymous == "" && !storage.S3.HasLogin(settings) {
		anonymous = os.Getenv("AWS_SKIP_SIGNATURE")
	}
	if isTrue(anonymous) {
		loaded.Credentials = aws.AnonymousCredentials{}
		endpoint = cmp.Or(settings[storage.Offered+storage.S3.Endpoint], endpoint)
	} else if err := refuseOffered(settings, storage.S3.Endpoint, endpoint); err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(loaded, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, defaultRegion)
		o.Retryer = aws.NopRetryer{}
		o.HTTPClient = c.requests
		o.APIOptions = nil // they would send the requests through c.logins
		if endpoint != "" {
			o.BaseEndpoint = aws.String(withScheme(endpoint, "https"))
			o.UsePathStyle = !isTrue(cmp.Or(settings["s3.force-virtual-addressing"], os.Getenv("AWS_VIRTUAL_HOSTED_STYLE_REQUEST")))
			// Many compatible stores reject the newer checksums.
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	return &s3Bucket{
		client:     client,
		address:    address,
		encryption: types.ServerSideEncryption(settings["s3.server-side-encryption"]),
		kmsKey:     settings["s3.sse-kms-key-id"],
	}, nil
}

// s3Bucket is a storage.Bucket on AWS's SDK.
type s3Bucket struct {
	client     *s3.Client
	address    storage.Address
	encryption types.ServerSideEncryption
	kmsKey     string
}

func (b *s3Bucket) Get(ctx context.Context, key string, offset, length int64) (data []byte, size int64, err error) {
	input := &s3.GetObjectInput{Bucket: &b.address.Bucket, Key: &key, Range: optional(rangeHeader(offset, length))}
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
	err = withFailure(ctx, func(ctx context.Context) error {
		output, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.address.Bucket, Key: &key})
		if err == nil {
			object = storage.Object{Location: key, Size: valueOf(output.ContentLength), Modified: valueOf(output.LastModified)}
		}
		return err
	})
	return object, err
}

func (b *s3Bucket) List(ctx context.Context, query storage.Query) (objects []storage.Object, next string, err error) {
	input := &s3.ListObjectsV2Input{
		Bucket:            &b.address.Bucket,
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
		return nil
	})
	return objects, next, err
}

// Put takes one request. The check for conditional writes proves nothing about
// multipart uploads, where some stores ignore them.
func (b *s3Bucket) Put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	input := &s3.PutObjectInput{
		Bucket:               &b.address.Bucket,
		Key:                  &key,
		Body:                 bytes.NewReader(data),
		ContentType:          new(contentType),
		ServerSideEncryption: b.encryption,
		SSEKMSKeyId:          optional(b.kmsKey),
	}
	if ifAbsent {
		input.IfNoneMatch = new("*")
	}
	return withFailure(ctx, func(ctx context.Context) error {
		_, err := b.client.PutObject(ctx, input)
		return err
	})
}

func (b *s3Bucket) Delete(ctx context.Context, key string) error {
	return withFailure(ctx, func(ctx context.Context) error {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.address.Bucket, Key: &key})
		return err
	})
}
