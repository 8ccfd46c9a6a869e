package config

import (
	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/internal/yamlfile"
)

// options lists the keys of a config, with "to" first.
var options = option.Table(targets.Names())

// Keys lists the options that a config may give as defaults or for one table.
func Keys() []string {
	keys := make([]string, len(options))
	for i, o := range options {
		keys[i] = o.Name
	}
	return keys
}

// settings holds options' values by key. An empty value stands for xlate's own default.
type settings map[string]*yaml.Node

// request applies a table's own settings, and the defaults that it leaves alone.
func (d *document) request(defaults, own settings) Table {
	var request Table
	for _, o := range options {
		value, isOwn := own[o.Name]
		applies := o.OnlyTo == "" || string(o.OnlyTo) == request.To || request.To == ""
		switch {
		case !isOwn && applies:
			d.set(&request, o, defaults[o.Name])
		case applies:
			d.set(&request, o, value)
		case isOwn && !yamlfile.IsNull(value):
			d.problem(value, "%s goes with to: %s; take it out", o.Name, o.OnlyTo)
		}
	}
	return request
}

func (d *document) set(request *Table, o option.Option, node *yaml.Node) {
	values := []*yaml.Node{node}
	if o.Kind == option.List {
		values = yamlfile.Items(node)
	}
	for _, value := range values {
		text := d.text(value, o.Name)
		if text == "" {
			continue
		}
		if err := o.Set(&request.Values, text); err != nil {
			d.problem(value, "%v", err)
		}
	}
}

// flagSettings restates the values of flags as if a config had given them.
func flagSettings(flags map[string][]string) settings {
	restated := settings{}
	for _, o := range options {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, value := range flags[o.Name] {
			list.Content = append(list.Content, scalar(value, 0))
		}
		switch {
		case len(list.Content) == 0:
		case o.Kind == option.List:
			restated[o.Name] = list
		default:
			restated[o.Name] = list.Content[0]
		}
	}
	return restated
}
