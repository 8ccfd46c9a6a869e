package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

const migrationGuide = `To see it work on a sample table: xlate demo

A migration, step by step:
  1. Plan      xlate plan TABLE --to iceberg --out plan.json
  2. Review    xlate show plan.json --output html > plan.html
  3. Decide    xlate approve plan.json --by NAME --accept CODE   (if the plan asks)
  4. Write     xlate apply plan.json
  5. Check     xlate verify --plan plan.json
  6. Sync      xlate sync TABLE --to iceberg --plans synced --every 1m
  7. Cut over  xlate plan TABLE --to iceberg --cutover --retain 90d --out cutover.json

To go back:    xlate plan --revert plan.json --out revert.json

A cutover and a revert are plans too: approve and apply them. See
xlate help cutover, xlate help revert and xlate help way-back. For many tables,
start with discover.`

const planExamples = `Give a Delta table Iceberg metadata, for its whole history:
  xlate plan s3://lake/orders --to iceberg --out orders.plan.json

Put the target in a catalog, and make sure that your engines can read it:
  xlate plan s3://lake/orders --to iceberg --target catalog://prod/sales.orders \
    --readers spark,trino --out orders.plan.json

Give an Iceberg table a Delta log, with only its last 30 versions:
  xlate plan s3://lake/events --to delta --last 30 --out events.plan.json

Plan every table of a config that xlate discover wrote:
  xlate plan --config tables.yaml --out plans

Hand the data files to the target, and end syncing:
  xlate plan s3://lake/orders --to iceberg --cutover --retain 90d --out cutover.json

Remove what a plan wrote:
  xlate plan --revert orders.plan.json --out revert.json`

// planKinds says what to type for the steps that people look for as commands.
var planKinds = map[string]string{
	"way-back": `A way back is a plan from a table that was cut over to the one that it came from.
It adds the versions written since, and hands the data files back. Stop the writers first.

  xlate plan TARGET --to OLD_FORMAT --target OLD_SOURCE --out back.json
  xlate approve back.json --by NAME --accept way-back
  xlate apply back.json
  xlate verify --plan back.json

It is blocked if anyone has written to the old source. See docs/way-back.md.`,
	"cutover": `A cutover is a kind of plan. It hands the data files to the target and ends syncing.
Stop the source's writers, plan and apply once more, and then type:

  xlate plan TABLE --to FORMAT --cutover --retain 90d --out cutover.json
  xlate approve cutover.json --by NAME --accept cutover --accept retention-set
  xlate apply cutover.json

--retain is how long the target keeps old versions: a period, or forever.
Give the same --target as before, if you gave one.`,
	"revert": `A revert is a kind of plan. It removes what an earlier PLAN wrote, and no file of the source.
Revert later plans first, and then type:

  xlate plan --revert PLAN --out revert.json
  xlate approve revert.json --by NAME --accept revert
  xlate apply revert.json

For a batch, give its folder as PLAN, and a new folder to --out.`,
}

// noCommand handles a command line whose first word is no command.
func noCommand(c *cli.Context) error {
	name := c.Args().First()
	guide, isPlanKind := planKinds[name]
	switch {
	case name == "":
		c.App.Writer = c.App.ErrWriter
		_ = cli.ShowAppHelp(c)
		return exitWith(exitUsage)
	case name == "help":
		return showHelp(c, c.Args().Get(1))
	case isPlanKind && slices.ContainsFunc(c.Args().Tail(), func(arg string) bool { return arg == "--help" || arg == "-h" }):
		return showHelp(c, name)
	case isPlanKind:
		return usageError("there is no command %q.\n\n%s", name, guide)
	default:
		return usageError("there is no command %q. %s See xlate --help", name, cli.SuggestCommand(c.App.Commands, name))
	}
}

func showHelp(c *cli.Context, topic string) error {
	if guide, ok := planKinds[topic]; ok {
		_, err := fmt.Fprintln(c.App.Writer, guide)
		return err
	}
	if c.App.Command(topic) != nil {
		return cli.ShowCommandHelp(c, topic)
	}
	if topic != "" && topic != "help" {
		return usageError("there is no help on %q. %s See xlate --help", topic, cli.SuggestCommand(c.App.Commands, topic))
	}
	return cli.ShowAppHelp(c)
}

// onUsageError words the flag parser's errors.
func onUsageError(c *cli.Context, err error, _ bool) error {
	help := c.Command.HelpName + " --help"
	name, isUnknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !isUnknown {
		return usageError("%v; see %s", err, help)
	}
	for _, command := range c.Command.Subcommands {
		if findFlag(command, name) != nil {
			return usageError("--%s goes after the command, as in xlate %s --%[1]s; see %[3]s", name, command.Name, help)
		}
	}
	if nearest := cli.SuggestFlag(c.Command.Flags, name, false); nearest != "" {
		return usageError("there is no flag --%s. Did you mean %s? See %s", name, nearest, help)
	}
	return usageError("there is no flag --%s; see %s", name, help)
}

// findFlag returns a command's flag by any of its names, or nil.
func findFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}
