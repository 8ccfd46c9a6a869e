package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/xlate-tables/xlate/internal/storage"
)

// azureAccount is one way into an account. At most one secret is used.
type azureAccount struct{ name, endpoint, key, sas, token string }

const azureEndpointKey = "adls.blob-storage-authority"

// findAzureAccount returns the first way in that has a secret and is not for
// another account: a catalog's, then the environment's.
func findAzureAccount(host string, settings map[string]string) (azureAccount, error) {
	name, domain, _ := strings.Cut(host, ".")
	// ADLS and OneLake serve the Blob API beside their own.
	endpoint := "https://" + name + "." + strings.Replace(domain, "dfs.", "blob.", 1)
	if authority := settings[azureEndpointKey]; isAuthority(authority) {
		endpoint = withScheme(authority, cmp.Or(settings["adls.blob-storage-scheme"], "https")) + "/" + name
	}
	// A domain such as .blob.core.windows.net changes nothing, whoever gave it.
	vended, offered := isAuthority(settings[storage.Vended+azureEndpointKey]), isAuthority(settings[storage.Offered+azureEndpointKey]) && settings[azureEndpointKey] == ""
	const fromSettings = 3
	for i, account := range []azureAccount{
		{sas: cmp.Or(settings["adls.sas-token."+host], settings["adls.sas-token."+name+"."+strings.Replace(domain, "dfs.", "blob.", 1)], settings["adls.sas-token."+name])},
		parseConnectionString(settings["adls.connection-string"]),
		{name: settings["adls.account-name"], key: settings["adls.account-key"], sas: settings["adls.sas-token"], token: settings["adls.token"]},
		parseConnectionString(os.Getenv("AZURE_STORAGE_CONNECTION_STRING")),
		{
			name:     cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_NAME"), os.Getenv("AZURE_STORAGE_ACCOUNT")),
			endpoint: os.Getenv("AZURE_STORAGE_ENDPOINT"),
			key:      cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_KEY"), os.Getenv("AZURE_STORAGE_ACCESS_KEY"), os.Getenv("AZURE_STORAGE_KEY")),
			sas:      cmp.Or(os.Getenv("AZURE_STORAGE_SAS_TOKEN"), os.Getenv("AZURE_STORAGE_SAS_KEY")),
			token:    os.Getenv("AZURE_STORAGE_TOKEN"),
		},
	} {
		if i == fromSettings && (settings["adls.client-secret"] != "" || isTrue(settings["adls.anon"])) {
			break // these win over the environment too
		}
		if account.key+account.sas+account.token != "" && strings.EqualFold(cmp.Or(account.name, name), name) {
			if account.endpoint == "" && (offered || vended && i >= fromSettings) {
				break
			}
			account.name, account.endpoint = name, withScheme(cmp.Or(account.endpoint, endpoint), "https")
			return account, nil
		}
	}
	if offered || vended {
		return azureAccount{}, unnamedEndpoint(settings, azureEndpointKey)
	}
	return azureAccount{name: name, endpoint: endpoint}, nil
}

func isAuthority(text string) bool { return text != "" && !strings.HasPrefix(text, ".") }

func parseConnectionString(text string) azureAccount {
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[key] = value
	}
	account := azureAccount{name: parts["AccountName"], endpoint: parts["BlobEndpoint"], key: parts["AccountKey"], sas: parts["SharedAccessSignature"]}
	if endpoint, err := url.Parse(account.endpoint); err == nil && account.name == "" && strings.Contains(endpoint.Host, ".blob.") {
		account.name, _, _ = strings.Cut(endpoint.Host, ".")
	}
	return account
}

func (c *connector) openAzure(ctx context.Context, address storage.Address, settings map[string]string) (storage.Bucket, error) {
	account, err := findAzureAccount(address.Host, settings)
	if err != nil {
		return nil, err
	}
	client, err := c.azureClient(account, address, settings)
	if err != nil {
		return nil, &storage.Failure{Cause: err, Unsent: true}
	}
	blobs, err := azureblob.OpenBucket(ctx, client, nil)
	oneBlock := func(options *blob.WriterOptions, size int) {
		options.BufferSize, options.MaxConcurrency = min(size+1, 64<<20), 1
	}
	return &bucket{blobs: blobs, address: address, tune: oneBlock}, err
}

func (c *connector) azureClient(account azureAccount, address storage.Address, settings map[string]string) (*container.Client, error) {
	location := account.endpoint + "/" + address.Bucket
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: c.requests, Retry: policy.RetryOptions{MaxRetries: -1}, PerCallPolicies: []policy.Policy{literalNames{}},
	}}
	switch {
	case account.key != "":
		key, err := container.NewSharedKeyCredential(account.name, account.key)
		if err != nil {
			return nil, fmt.Errorf("the key of the account %s: %w", account.name, err)
		}
		return container.NewClientWithSharedKeyCredential(location, key, options)
	case account.sas != "":
		return container.NewClientWithNoCredential(location+"?"+strings.TrimPrefix(account.sas, "?"), options)
	case account.token != "":
		return container.NewClient(location, fixedToken(account.token), options)
	case isTrue(settings["adls.anon"]):
		return container.NewClientWithNoCredential(location, options)
	}
	var login azcore.ClientOptions
	if c.logins != nil {
		login.Transport = c.logins
	}
	var identity azcore.TokenCredential
	var err error
	if secret := settings["adls.client-secret"]; secret != "" {
		identity, err = azidentity.NewClientSecretCredential(settings["adls.tenant-id"], settings["adls.client-id"], secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: login})
	} else {
		identity, err = azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: login})
	}
	if err != nil {
		return nil, err
	}
	return container.NewClient(location, identity, options)
}

type fixedToken string

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// literalNames undoes gocloud.dev's escaping of "%", "#", "?" and the like.
// Tables have such names, as in p=a%3Ab, and would seem to have lost the files.
type literalNames struct{}

var escaped = regexp.MustCompile(`__0x[0-9a-f]{1,2}__`)

func unescape(name string) string {
	return escaped.ReplaceAllStringFunc(name, func(escape string) string {
		code, _ := strconv.ParseUint(escape[4:len(escape)-2], 16, 8) // the pattern allows nothing else
		return string(rune(code))
	})
}

func (literalNames) Do(request *policy.Request) (*http.Response, error) {
	address := request.Raw().URL
	if escaped.MatchString(address.Path) {
		address.Path, address.RawPath = unescape(address.Path), ""
	}
	if query := address.Query(); escaped.MatchString(query.Get("prefix")) {
		query.Set("prefix", unescape(query.Get("prefix")))
		address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return request.Next()
}
