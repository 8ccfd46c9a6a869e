package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// The columns at which a flag's description starts and wraps.
const (
	helpIndent = 32
	helpWidth  = 100
)

// The library's template sorts groups and flags by name and wraps nothing, so a command's help is laid out here.
func init() {
	cli.HelpPrinter = func(w io.Writer, template string, subject any) {
		if command, ok := subject.(*cli.Command); ok {
			_, _ = io.WriteString(w, commandHelp(command))
		} else {
			cli.HelpPrinterCustom(w, template, subject, nil)
		}
	}
}

// commandHelp shows a command's Description as its examples, and its flags by category in the order of their definition.
func commandHelp(command *cli.Command) string {
	var out strings.Builder
	fmt.Fprintf(&out, "NAME:\n   xlate %s - %s\n", command.Name, command.Usage)
	fmt.Fprintf(&out, "\nUSAGE:\n   %s\n", strings.TrimSpace("xlate "+command.Name+" [options] "+command.ArgsUsage))
	if command.Description != "" {
		out.WriteString("\nEXAMPLES:\n")
		for line := range strings.SplitSeq(command.Description, "\n") {
			out.WriteString(strings.TrimRight("   "+line, " ") + "\n")
		}
	}
	categories := []string{""}
	entries := map[string]string{}
	for _, flag := range command.VisibleFlags() {
		var category string
		if categorized, ok := flag.(cli.CategorizableFlag); ok {
			category = categorized.GetCategory()
		}
		if !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
		entries[category] += flagHelp(flag)
	}
	for _, category := range categories {
		if entries[category] != "" {
			title := strings.TrimSuffix(strings.ToUpper(cmp.Or(category, "options")), ":")
			fmt.Fprintf(&out, "\n%s:\n%s", title, entries[category])
		}
	}
	return out.String()
}

func flagHelp(flag cli.Flag) string {
	names, usage, _ := strings.Cut(flag.String(), "\t")
	names, _, _ = strings.Cut(names, " [ ") // the library repeats a flag that may be repeated
	var out strings.Builder
	line := "   " + names + " "
	if len(line) >= helpIndent {
		out.WriteString("   " + names + "\n")
		line = ""
	}
	line = fmt.Sprintf("%-*s", helpIndent-1, line)
	for word := range strings.FieldsSeq(strings.TrimSuffix(usage, " (default: false)")) {
		if len(line)+1+len(word) > helpWidth {
			out.WriteString(line + "\n")
			line = strings.Repeat(" ", helpIndent-1)
		}
		line += " " + word
	}
	return out.String() + line + "\n"
}
