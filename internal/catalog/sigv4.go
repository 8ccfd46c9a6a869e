package catalog

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/xlate-tables/xlate/internal/storage"
)

// sigV4 returns a function that signs requests for an AWS service.
func sigV4(config aws.Config, name, region string) func(*http.Request, []byte) error {
	signer := v4.NewSigner()
	return func(request *http.Request, body []byte) error {
		credentials, err := config.Credentials.Retrieve(request.Context())
		if err != nil {
			return fmt.Errorf("%w (%w); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", storage.ErrCredentials, err)
		}
		digest := fmt.Sprintf("%x", sha256.Sum256(body))
		request.Header.Set("X-Amz-Content-Sha256", digest)
		return signer.SignHTTP(request.Context(), credentials, request, digest, name, region, time.Now())
	}
}
