package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// curable lists the findings that copies can cure, though not on every table.
var curable = []finding.Code{
	finding.TypeChangeUnsupported, finding.ColumnUnresolvable, finding.DefaultUnrepresentable, finding.CalendarLegacy,
	finding.RebuildRequired, finding.TimestampsMisfiltered, finding.FiltersLoseRows, finding.ColumnUnreadable,
	finding.ReaderMisreads, finding.ReaderIncompatible, finding.DeletesUnrepresentable, finding.FileUnlistable,
	finding.PartitioningUnrepresentable, finding.LogFilesSkipped,
}

// mappingByID is no feature of a file, but copies make it needless.
const mappingByID = "column-mapping-id"

// offerRepair says which findings --repair would cure, and at what cost. It finds those by planning with it.
func (p *planner) offerRepair(ctx context.Context, base *history.TargetState) error {
	accepted := approval.ReadState(approval.TableOf(p.plan), nil, p.survey.Base).Accepted(time.Now())
	worthTrying := func(f plans.Finding) bool {
		return p.mayBeCured(f) && !slices.ContainsFunc(accepted, func(a approval.Acceptance) bool { return a.Covers(f) })
	}
	if p.job.Options.Repair || len(p.survey.Versions) == 0 || !slices.ContainsFunc(p.plan.Findings, worthTrying) {
		return nil
	}
	repaired, err := p.planRepaired(ctx, base)
	if errors.Is(err, history.ErrDamaged) || errors.Is(err, errNoCopy) {
		return nil
	} else if err != nil || repaired.Repair == nil || repaired.Repair.Files == 0 {
		return err
	}
	var cured []plans.Finding
	for i := range p.plan.Findings {
		f := &p.plan.Findings[i]
		remains := func(other plans.Finding) bool {
			// Logs that cannot be merged are skipped without the option, and block with it.
			return causeOf(other) == causeOf(*f) || f.Code == plans.CodeLogFilesSkipped && causeOf(other).code == finding.MergeUnsupported
		}
		if !p.mayBeCured(*f) || slices.ContainsFunc(repaired.Findings, remains) {
			continue
		}
		cured = append(cured, *f)
		if f.Code == plans.CodeLogFilesSkipped {
			continue // it tells of the option already
		}
		f.Message += fmt.Sprintf(" --repair cures this, with %s.", describeCopies(repaired.Repair))
		advice := "Plan again with --repair."
		if f.Severity == plans.Decision {
			advice += " Otherwise: " + f.Advice
		}
		f.Advice = advice
	}
	if len(cured) > 0 {
		p.plan.RepairOffer = offerOf(repaired, cured)
	}
	return nil
}

func (p *planner) planRepaired(ctx context.Context, base *history.TargetState) (*plans.Plan, error) {
	job := p.job
	job.Options.Repair = true
	job.Window.Prune = false
	job.KeepMeasures = false
	// The option can change what a source's versions hold.
	source, err := job.Reopen(ctx, job.Options)
	if err != nil {
		return nil, err
	}
	job.Source = source
	return Plan(ctx, job, base)
}

func offerOf(repaired *plans.Plan, cured []plans.Finding) *plans.RepairOffer {
	offer := &plans.RepairOffer{Cures: plans.Codes(cured), Files: repaired.Repair.Files, Bytes: repaired.Repair.Bytes}
	for _, code := range plans.Codes(repaired.Findings) {
		if slices.Contains(offer.Cures, code) {
			offer.Partly = append(offer.Partly, code)
		}
	}
	if len(repaired.Blockers()) == 0 && !repaired.LeavesHeadOut() {
		offer.Uses = repaired.Target.Uses
		offer.UsesPast = repaired.Target.UsesPast
	}
	return offer
}

// causeOf is the same whether a finding blocks the plan or only past versions.
func causeOf(f plans.Finding) issueKey {
	if f.Code != string(finding.VersionsBlocked) {
		return issueKey{finding.Code(f.Code), f.Subject}
	}
	code, subject, _ := strings.Cut(f.Subject, " ")
	return issueKey{finding.Code(code), subject}
}

func (p *planner) mayBeCured(f plans.Finding) bool {
	cause := causeOf(f)
	if cause.code != finding.ReaderMisreads && cause.code != finding.ReaderIncompatible {
		return slices.Contains(curable, cause.code)
	}
	name := cause.subject[strings.LastIndex(cause.subject, " ")+1:] // after the reader's, if that is there
	feature, _ := compat.Lookup(p.plan.Target.Format, name)
	return feature.Repairable || name == mappingByID
}
