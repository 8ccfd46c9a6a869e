package catalog

import (
	"context"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

func (g *glue) needsParents() bool { return false }

func (g *glue) namespaceObstacle(namespace Name) string {
	const longestForIceberg = 252
	return databaseObstacle(namespace, longestForIceberg)
}

func (g *glue) createNamespace(ctx context.Context, namespace Name) error {
	request := document{"DatabaseInput": document{"Name": namespace.database()}}
	return g.settings.failed(namespace, g.invoke(ctx, "CreateDatabase", request, nil))
}

type glueDatabases struct {
	DatabaseList []struct {
		Name    string
		Account string `json:"CatalogId"`
	}
	NextToken string
}

func (g *glue) namespacesBeside(ctx context.Context, namespace Name) ([]Name, error) {
	var names []string
	for request := (document{}); ; {
		var page glueDatabases
		if err := g.invoke(ctx, "GetDatabases", request, &page); err != nil {
			return nil, g.settings.failed(namespace.parent(), err)
		}
		for _, database := range page.DatabaseList {
			names = append(names, database.Name)
		}
		switch page.NextToken {
		case "":
			return topLevel(namespace.Catalog, names), nil
		case request["NextToken"]:
			return nil, g.settings.failed(namespace.parent(), errRepeatedPage)
		}
		request["NextToken"] = page.NextToken
	}
}

// ownAccount finds the account in which a database would be created. A plan pins it, so it must be what that database will say.
func (g *glue) ownAccount(ctx context.Context) (string, error) {
	var page glueDatabases
	if err := g.invoke(ctx, "GetDatabases", document{"MaxResults": 1}, &page); err == nil && len(page.DatabaseList) > 0 {
		return page.DatabaseList[0].Account, nil
	}
	const advice = "check its name, or give the account as glue.id"
	if g.settings["glue.endpoint"] != "" || os.Getenv("AWS_ENDPOINT_URL_GLUE") != "" { // whose keys may not be meant for AWS
		return "", fmt.Errorf("%w, and no other shows whose catalog this is; %s", ErrNoNamespace, advice)
	}
	caller, err := sts.NewFromConfig(g.aws).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", fmt.Errorf("%w, and STS does not say whose catalog this is (%w); %s", ErrNoNamespace, err, advice)
	}
	return aws.ToString(caller.Account), nil
}
