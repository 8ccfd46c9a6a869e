package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// Window limits how much history a target keeps.
type Window struct {
	// Since keeps the version that was current at that time, and all later ones.
	Since time.Time
	Last  int
	// Prune retires the target's versions that the source can no longer read.
	Prune bool
}

// first returns the index of the first of these versions that the window keeps.
func (w Window) first(times []time.Time) int {
	first := 0
	if w.Last > 0 {
		first = max(len(times)-w.Last, 0)
	}
	for first+1 < len(times) && !times[first+1].After(w.Since) {
		first++
	}
	return first
}

func (w Window) String() string {
	switch {
	case w.Since.IsZero():
		return fmt.Sprintf("--last %d", w.Last)
	case w.Last == 0:
		return "--since " + w.Since.Format(time.RFC3339)
	default:
		return fmt.Sprintf("--since %s --last %d", w.Since.Format(time.RFC3339), w.Last)
	}
}

// shortenNew leaves a new target's oldest versions out.
func (p *planner) shortenNew() {
	kept := p.survey.Kept()
	times := make([]time.Time, len(kept))
	for i, v := range kept {
		times[i] = v.Time
	}
	first := p.job.Window.first(times)
	for _, v := range kept[:first] {
		v.Report(history.Issue{Code: finding.HistoryShortened, Subject: p.job.Window.String(), Omit: true,
			Detail: fmt.Sprintf("With %s, the target starts at version %s.", p.job.Window, kept[first].ID)})
	}
}

// retireOld takes versions out of an existing target.
func (p *planner) retireOld(ctx context.Context) error {
	defer p.checkRemovals()
	window := p.job.Window
	if window == (Window{}) {
		return nil
	}
	versions, err := p.job.Target.History(ctx)
	if err != nil {
		return err
	}
	versions = slices.DeleteFunc(versions, func(v history.Written) bool { return slices.Contains(p.plan.Target.Drop, v.ID) })
	readable, err := p.readableVersions(ctx)
	if err != nil {
		return err
	}
	codes := p.reasonsToRetire(versions, readable)
	if !p.job.Target.Abilities().RetiresAnyVersion {
		p.keepOnlyPrunedStart(codes)
	}
	p.listRetirements(versions, codes)
	if window.Prune {
		return p.planErasure(ctx)
	}
	return nil
}

// reasonsToRetire gives each version the code under which it would go, or "".
func (p *planner) reasonsToRetire(versions []history.Written, readable map[string]bool) []finding.Code {
	var times []time.Time
	for _, v := range versions {
		times = append(times, v.Time)
	}
	for _, v := range p.plan.Versions {
		times = append(times, v.SourceTime)
	}
	first, codes := p.job.Window.first(times), make([]finding.Code, len(versions))
	for i, v := range versions {
		// The head goes only for what the source has erased, and only if a new one follows.
		isHead := v.SourceID() == versions[len(versions)-1].SourceID() && (i == len(versions)-1 || versions[i+1].Stamps[history.StampMend] != "")
		switch {
		case isHead && len(p.plan.Versions) == 0:
		case p.job.Window.Prune && !readable[v.Stamps[history.StampSourceVersion]]:
			codes[i] = finding.VersionsRetired
		case i < first && !isHead:
			codes[i] = finding.HistoryShortened
		}
	}
	return codes
}

// keepOnlyPrunedStart clears the codes that a format without gaps cannot follow.
func (p *planner) keepOnlyPrunedStart(codes []finding.Code) {
	end := slices.IndexFunc(codes, func(code finding.Code) bool { return code != finding.VersionsRetired })
	if end < 0 {
		return
	}
	if !p.job.Window.Prune || slices.ContainsFunc(codes[end:], func(code finding.Code) bool { return code != "" }) {
		p.survey.Report(finding.HistoryNotShortened, "The target keeps every version from the oldest that the source can read, with its statistics.")
	}
	clear(codes[end:])
}

func (p *planner) listRetirements(versions []history.Written, codes []finding.Code) {
	retired := map[finding.Code][]string{}
	kept, gapFrom := false, ""
	for i, v := range versions {
		source, code := v.Stamps[history.StampSourceVersion], codes[i]
		if refs := v.Stamps[history.StampRefs]; refs != "" && code != "" {
			p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.VersionPinned, Subject: refs, Detail: fmt.Sprintf("Version %s stays for %s.", source, refs)})
			code = ""
		}
		if code == "" {
			kept, gapFrom = true, ""
			continue
		}
		if kept && gapFrom == "" {
			gapFrom = source
			p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.HistoryGap, Subject: "from " + source,
				Detail: fmt.Sprintf("Version %s leaves the target, and an earlier one stays. Travel in the target to its time then gives that earlier one.", source)})
		}
		retired[code] = append(retired[code], source)
		p.plan.Target.Retire = append(p.plan.Target.Retire, plans.Retirement{Target: v.ID, Source: source, Code: string(code)})
	}
	for code, sources := range retired {
		// Accepting one window does not accept a narrower one, nor did the first release's pruning delete.
		issue := history.Issue{Code: code, Subject: erasureSubject, Detail: fmt.Sprintf("The target loses %d of its versions, from %s to %s.", len(sources), sources[0], sources[len(sources)-1])}
		if code == finding.VersionsRetired {
			issue.Detail += " " + erasureEffect
		}
		if code == finding.HistoryShortened {
			issue.Subject = p.job.Window.String()
		}
		p.survey.Issues = append(p.survey.Issues, issue)
	}
}

const (
	erasureSubject = "with their files"
	erasureEffect  = "The plan deletes the files that xlate wrote for versions that the target no longer has. A catalog entry that names an earlier metadata file, " +
		"such as one registered by hand or in another catalog, may then be unreadable until it is registered again."
)

// planErasure has a pruning plan delete the files of retired versions, its own and earlier plans'.
func (p *planner) planErasure(ctx context.Context) error {
	leftovers, err := p.job.Target.Leftovers(ctx)
	if p.plan.Target.Erase = leftovers+len(p.plan.Target.Retire) > 0 && !p.job.Target.Abilities().OnlyAppends; p.plan.Target.Erase {
		p.survey.Issues = append(p.survey.Issues, history.Issue{Code: finding.VersionsRetired, Subject: erasureSubject, Detail: erasureEffect})
	}
	return err
}

// readableVersions surveys the source's whole history, which only pruning needs.
func (p *planner) readableVersions(ctx context.Context) (map[string]bool, error) {
	if !p.job.Window.Prune {
		return nil, nil
	}
	s := &survey.Survey{Table: p.survey.Table}
	if err := s.Run(ctx, p.job.scope(), survey.Origin{}); err != nil {
		return nil, err
	}
	readable := map[string]bool{}
	for _, v := range s.Versions {
		readable[v.ID] = readable[v.ID] || !v.Vacuumed()
	}
	return readable, nil
}

// checkRemovals blocks a plan that takes versions out of a target that cannot lose any.
func (p *planner) checkRemovals() {
	if count := len(p.plan.Target.Drop) + len(p.plan.Target.Retire); count > 0 && p.job.Target.Abilities().OnlyAppends {
		p.survey.Report(finding.TargetUnsupported, "%s would lose %d of its versions, and a REST catalog does not let xlate take snapshots out. Plan with --target at a new name, or without --prune, --since and --last.", p.job.Target.Ref(), count)
	}
}
