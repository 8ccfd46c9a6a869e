package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/xlate-tables/xlate/internal/storage"
)

// AWSConfig returns the region and credentials for a service. Settings such as
// SERVICE.region come first, then those such as client.region, then AWS's
// usual environment variables, files and roles. Requests for credentials go
// through client, unless it is nil.
func AWSConfig(ctx context.Context, client *http.Client, service string, settings map[string]string) (aws.Config, error) {
	setting := func(name string) string { return cmp.Or(settings[service+"."+name], settings["client."+name]) }
	if region := setting("region"); strings.ContainsAny(region, "./\\:@?#") {
		return aws.Config{}, fmt.Errorf("%q is not a region, and would become part of a host's name; correct %s.region", region, service)
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(setting("region")), config.WithSharedConfigProfile(setting("profile-name")), config.WithLogger(logging.Nop{}),
	}
	if client != nil {
		options = append(options, config.WithHTTPClient(client))
	}
	// A key, its secret and its token belong together, so they are never mixed.
	for _, prefix := range []string{"client.", service + "."} {
		if key := settings[prefix+"access-key-id"]; key != "" {
			static := credentials.NewStaticCredentialsProvider(key, settings[prefix+"secret-access-key"], settings[prefix+"session-token"])
			options = append(options, config.WithCredentialsProvider(static))
		}
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return loaded, err
	}
	if role := setting("role-arn"); role != "" {
		client := sts.NewFromConfig(loaded, func(o *sts.Options) { o.Region = cmp.Or(o.Region, defaultRegion) })
		loaded.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(setting("role-session-name"), "xlate")
		}))
	}
	return loaded, nil
}

// defaultRegion will do to start with: S3 says where a bucket really is.
const defaultRegion = "us-east-1"

func isTrue(text string) bool { return strings.EqualFold(text, "true") || text == "1" }

func (c *connector) openS3(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	loaded, err := AWSConfig(ctx, c.logins, "s3", settings)
	if err != nil {
		return nil, &storage.Failure{Cause: err, Unsent: true}
	}
	const endpointKey = "s3.endpoint"
	// The SDK resolves AWS_ENDPOINT_URL and its kin when it makes a client.
	configured := aws.ToString(s3.NewFromConfig(loaded).Options().BaseEndpoint)
	endpoint := cmp.Or(settings[endpointKey], configured, os.Getenv("AWS_S3_ENDPOINT"), os.Getenv("AWS_ENDPOINT"))
	anonymous := settings["s3.anonymous"]
	if anonymous == "" && !storage.S3.HasLogin(settings) {
		anonymous = os.Getenv("AWS_SKIP_SIGNATURE")
	}
	if isTrue(anonymous) {
		loaded.Credentials, endpoint = aws.AnonymousCredentials{}, cmp.Or(settings[storage.Offered+endpointKey], endpoint)
	} else if err := refuseOffered(settings, endpointKey, endpoint); err != nil {
		return nil, err
	}
	options := &s3blob.Options{
		EncryptionType: types.ServerSideEncryption(settings["s3.server-side-encryption"]), KMSEncryptionID: settings["s3.sse-kms-key-id"],
	}
	client := s3.NewFromConfig(loaded, func(o *s3.Options) {
		o.Region, o.HTTPClient, o.Retryer = cmp.Or(o.Region, defaultRegion), c.requests, aws.NopRetryer{}
		if endpoint != "" {
			o.BaseEndpoint = aws.String(withScheme(endpoint, "https"))
			o.UsePathStyle = !isTrue(cmp.Or(settings["s3.force-virtual-addressing"], os.Getenv("AWS_VIRTUAL_HOSTED_STYLE_REQUEST")))
			// Many compatible stores reject the newer checksums.
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	blobs, err := s3blob.OpenBucket(ctx, client, address.Bucket, options)
	return &bucket{blobs: blobs, address: address, suffix: s3Suffix, tune: s3SinglePart(client)}, err
}

// s3SinglePart keeps an upload to one request. The check for conditional
// writes proves nothing about multipart uploads, where some stores ignore them.
func s3SinglePart(client *s3.Client) func(*blob.WriterOptions, int) {
	single := transfermanager.New(client, func(o *transfermanager.Options) {
		o.MultipartUploadThreshold, o.RequestChecksumCalculation = storage.MaxFileSize+1, client.Options().RequestChecksumCalculation
	})
	return func(options *blob.WriterOptions, _ int) {
		options.BeforeWrite = func(as func(any) bool) error {
			var uploader *transfermanager.Client
			if !as(&uploader) {
				return errHidden
			}
			*uploader = *single
			return nil
		}
	}
}

var errHidden = errors.New("internal error: the S3 driver hides its request")

func s3Suffix(length int64) *blob.ReaderOptions {
	return &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		var input *s3.GetObjectInput
		if !as(&input) {
			return errHidden
		}
		input.Range = aws.String(fmt.Sprintf("bytes=-%d", length))
		return nil
	}}
}

func withScheme(endpoint, scheme string) string {
	if endpoint = strings.TrimRight(strings.TrimSpace(endpoint), "/"); !strings.Contains(endpoint, "://") {
		return scheme + "://" + endpoint
	}
	return endpoint
}
