package main

import (
	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
)

// planOptions are the flags that say what to plan.
var planOptions = option.Table(targets.Names())

func flagsOf(options []option.Option) []cli.Flag {
	flags := make([]cli.Flag, len(options))
	for i, o := range options {
		switch o.Kind {
		case option.Switch:
			flags[i] = &cli.BoolFlag{Name: o.Name, Usage: o.Usage, Category: o.Group, DisableDefaultText: true}
		case option.List:
			flags[i] = &cli.StringSliceFlag{Name: o.Name, Usage: o.Usage, Category: o.Group}
		case option.Text:
			flags[i] = &cli.StringFlag{Name: o.Name, Usage: o.Usage, Category: o.Group}
		}
	}
	return flags
}

// typed returns the values that the command line gives an option.
func typed(c *cli.Context, o option.Option) []string {
	switch {
	case !c.IsSet(o.Name):
		return nil
	case o.Kind == option.List:
		return c.StringSlice(o.Name)
	default:
		return []string{c.String(o.Name)}
	}
}

func valuesOf(c *cli.Context, options []option.Option) (option.Values, error) {
	var values option.Values
	for _, o := range options {
		for _, text := range typed(c, o) {
			if err := o.Set(&values, text); err != nil {
				return values, option.AsFlag(err)
			}
		}
	}
	return values, nil
}

// readingFlags say how to read a source table.
func readingFlags() []cli.Flag { return flagsOf(option.Reading()) }

func readingOptions(c *cli.Context) (plans.Options, error) {
	values, err := valuesOf(c, option.Reading())
	return values.Options, err
}
