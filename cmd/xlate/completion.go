package main

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
)

//go:embed completion/*.tmpl
var completionScripts embed.FS

var shells = []string{"bash", "zsh", "fish"}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: strings.Join(shells, "|"), Usage: "print a shell's completion script",
		Action: func(c *cli.Context) error {
			shell, err := oneArgument(c)
			if err != nil {
				return err
			}
			scripts := template.New("").Funcs(template.FuncMap{"join": strings.Join})
			scripts = template.Must(scripts.ParseFS(completionScripts, "completion/*.tmpl"))
			script := scripts.Lookup(shell + ".tmpl")
			if script == nil {
				return usageError("there is no completion for %q; give one of: %s", shell, strings.Join(shells, ", "))
			}
			return script.Execute(c.App.Writer, completions(c.App))
		},
	}
}

// completed is a command or a flag. Values are what may follow it; without any, files may.
type completed struct {
	Name, Usage string
	TakesValue  bool
	Values      []string
	Flags       []completed
}

// needsQuoting matches what some shell would read as syntax within a description.
var needsQuoting = regexp.MustCompile("['`\\[\\]\\\\]")

func completions(app *cli.App) []completed {
	var commands []completed
	for _, command := range app.VisibleCommands() {
		entry := completed{Name: command.Name, Usage: needsQuoting.ReplaceAllString(command.Usage, "")}
		entry.Values = map[string][]string{"explain": findingCodes(""), "completion": shells}[command.Name]
		for _, flag := range command.VisibleFlags() {
			if documented, ok := flag.(cli.DocGenerationFlag); ok {
				name, usage := flag.Names()[0], documented.GetUsage()
				entry.Flags = append(entry.Flags, completed{
					Name: name, Usage: needsQuoting.ReplaceAllString(usage, ""),
					TakesValue: documented.TakesValue(), Values: flagValues(name, usage),
				})
			}
		}
		commands = append(commands, entry)
	}
	return commands
}

func flagValues(name, usage string) []string {
	switch name {
	case "output":
		_, formats, _ := strings.Cut(usage, ": ")
		return option.SplitList(formats)
	case "depth":
		return []string{"metadata", "files", "rows"}
	case "accept":
		return findingCodes(plans.Decision)
	}
	if at := slices.IndexFunc(planOptions, func(o option.Option) bool { return o.Name == name }); at >= 0 {
		return planOptions[at].Choices
	}
	return nil
}

// findingCodes lists the codes of one severity, or of all.
func findingCodes(severity plans.Severity) []string {
	var codes []string
	for _, explanation := range plans.Explanations() {
		if severity == "" || explanation.Severity == severity {
			codes = append(codes, explanation.Code)
		}
	}
	return codes
}
