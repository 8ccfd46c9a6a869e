package cloud

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/xlate-tables/xlate/internal/storage"
)

// s3Protection says how new files are encrypted and kept, and who may read them.
type s3Protection struct {
	// kind is the value of s3.sse.type, or empty for none.
	kind       string
	encryption types.ServerSideEncryption
	kmsKey     *string
	// These three are nil unless the user holds the key, which every request about a file's bytes then carries.
	customerAlgorithm, customerKey, customerKeyMD5 *string

	acl          types.ObjectCannedACL
	storageClass types.StorageClass
	tagging      *string
}

// protectionOf takes settings that have been checked.
func protectionOf(settings map[string]string) s3Protection {
	p := s3Protection{acl: types.ObjectCannedACL(settings["s3.acl"]), storageClass: types.StorageClass(settings["s3.write.storage-class"])}
	key := settings["s3.sse.key"]
	p.kind = settings["s3.sse.type"]
	switch p.kind {
	case "none":
		p.kind = ""
	case "s3":
		p.encryption = types.ServerSideEncryptionAes256
	case "kms":
		p.encryption = types.ServerSideEncryptionAwsKms
		p.kmsKey = optional(key)
	case "dsse-kms":
		p.encryption = types.ServerSideEncryptionAwsKmsDsse
		p.kmsKey = optional(key)
	case "custom":
		p.customerAlgorithm = new("AES256")
		p.customerKey = &key
		p.customerKeyMD5 = new(storage.CustomerKeyMD5(key))
	}
	tags := storage.Below(settings, "s3.write.tags.")
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, escape(name)+"="+escape(tags[name]))
	}
	p.tagging = optional(strings.Join(pairs, "&"))
	return p
}

// isConfirmedBy reports whether the store says that it encrypted a file as it was asked to. Some ignore the request.
func (p s3Protection) isConfirmedBy(output *s3.PutObjectOutput) bool {
	if p.customerKey != nil {
		return output.SSECustomerAlgorithm != nil || output.SSECustomerKeyMD5 != nil
	}
	return p.encryption == "" || output.ServerSideEncryption == p.encryption
}

func (b *s3Bucket) Encryption() string { return b.kind }

func (b *s3Bucket) Obstacle(change storage.Change) string {
	const notInDirectoryBucket = "A directory bucket takes no %s. Leave out %s, or give a --target in another bucket."
	switch {
	case change != storage.Writing:
		return ""
	case b.storageClass == types.StorageClassGlacier, b.storageClass == types.StorageClassDeepArchive:
		return fmt.Sprintf("Files of the class %s cannot be read until restored. Change s3.write.storage-class.", b.storageClass)
	case !b.address.IsDirectoryBucket():
		return ""
	case b.acl != "":
		return fmt.Sprintf(notInDirectoryBucket, "ACL", "s3.acl")
	case b.tagging != nil:
		return fmt.Sprintf(notInDirectoryBucket, "tags", "s3.write.tags")
	case b.customerKey != nil, b.encryption == types.ServerSideEncryptionAwsKmsDsse:
		return fmt.Sprintf(notInDirectoryBucket, "customer's key and no second layer of encryption", "s3.sse.type")
	default:
		return ""
	}
}
