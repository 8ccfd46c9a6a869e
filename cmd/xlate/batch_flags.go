package main

import (
	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
)

const catalogConfigFlag = "iceberg-catalog-config"

// configAliases are XTable's names for --config.
var configAliases = []string{"datasetConfig", "catalogSyncConfig"}

// Groups of flags in help.
const (
	batchGroup   = "In a batch:"
	storageGroup = "Stores and catalogs:"
)

// inBatches adds the flags of a command that takes a config or a folder of plans.
func inBatches(command *cli.Command) *cli.Command {
	command.Flags = append(command.Flags,
		&cli.StringFlag{
			Name: "shard", Category: batchGroup,
			Usage: "take only part `I/N` of the tables, for I from 0 to N-1", Action: checkShard,
		},
		&cli.IntFlag{
			Name: "jobs", Category: batchGroup, Value: batch.DefaultJobs(), DefaultText: "4 for each core",
			Usage: "work on `N` tables at once",
		},
		&cli.StringFlag{
			Name: "memory", Category: batchGroup, Value: "2GiB",
			Usage: "go on with one table at a time while more than `SIZE` is in use",
		},
	)
	return command
}

// onTables gives all of a command's tables one store, and with it one bound on requests.
func onTables(command *cli.Command) *cli.Command {
	command.Flags = append(command.Flags,
		&cli.IntFlag{
			Name: "requests", Category: storageGroup, Value: storage.DefaultRequests,
			Usage: "keep at most `N` requests to object stores in flight",
		},
		&cli.StringFlag{
			Name: catalogConfigFlag, Category: storageGroup, Aliases: []string{"icebergCatalogConfig"},
			Usage: "define a catalog by XTable's catalog `FILE`",
		},
	)
	command.Before = func(c *cli.Context) error {
		if c.Int("requests") < 1 {
			return usageError("--requests is %d; give 1 or more", c.Int("requests"))
		}
		client := &translate.Client{Requests: c.Int("requests")}
		if err := setSigners(c, client); err != nil {
			return err
		}
		ctx, _, err := config.WithCatalog(client.Context(c.Context), c.String(catalogConfigFlag))
		c.Context = ctx
		return err
	}
	return command
}

func batchOptions(c *cli.Context) (options batch.Options, err error) {
	options.CatalogFile = c.String(catalogConfigFlag)
	options.Jobs = c.Int("jobs")
	if options.Jobs < 1 {
		return options, usageError("--jobs is %d; give 1 or more", options.Jobs)
	}
	options.Memory, err = humanize.ParseBytes(c.String("memory"))
	if err != nil || options.Memory < humanize.MByte {
		return options, usageError("--memory is %q; give a size with its unit, such as 512MiB or 4GiB", c.String("memory"))
	}
	if c.IsSet("shard") {
		options.Shard, err = batch.ParseShard(c.String("shard"))
	}
	return options, err
}

// checkShard keeps N jobs from each doing the whole of one table.
func checkShard(c *cli.Context, _ string) error {
	takesSource := findFlag(c.Command, "config") != nil
	namesFolder := isFolder(c.String("plan")) || isFolder(c.String("revert")) || onFolder(c) && !takesSource
	if !c.IsSet("config") && !namesFolder {
		return usageError("--shard splits a batch; give --config, or a folder of plans that exists")
	}
	return nil
}

func tableFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "table", Category: batchGroup,
		Usage: "take only the table `NAME`, such as sales/orders, or those that match a glob; repeat for more",
		Action: func(c *cli.Context, _ []string) error {
			if !onFolder(c) {
				return usageError("--table picks among a batch; give a folder of plans that exists, or leave it out")
			}
			return nil
		},
	}
}
