package batch

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// Show reports on the folder's plans. It reads no table.
func (f *Folder) Show(ctx context.Context, options Options) *Report {
	return f.eachPlan(ctx, "show", "Reading plans", options, func(ctx context.Context, e entry, plan *plans.Plan, table *Table) error {
		if table.Status == Ready && f.wasApplied(ctx, e, plan) {
			table.markApplied(plan)
		}
		return nil
	})
}

func (t *Table) markApplied(plan *plans.Plan) {
	t.Written = len(plan.Versions)
	t.settle(plan, Applied)
}

// Approve accepts each of the approval's codes in the plans where it is open.
// With no codes, it approves each plan that has something to write.
func (f *Folder) Approve(ctx context.Context, approval plans.Approval, options Options) (*Report, error) {
	return f.approve(ctx, approval, nil, options)
}

// Sign signs each plan that has something to write, and accepts those of the codes that it has, open or not.
func (f *Folder) Sign(ctx context.Context, approval plans.Approval, key ssh.Signer, options Options) (*Report, error) {
	return f.approve(ctx, approval, key, options)
}

func (f *Folder) approve(ctx context.Context, asked plans.Approval, key ssh.Signer, options Options) (*Report, error) {
	if err := f.checkCodes(ctx, asked.Codes, options); err != nil {
		return nil, err
	}
	// An approver need not have the catalog's file.
	if reaching, err := f.reachTables(ctx, options); err == nil {
		ctx = reaching
	}
	var targets targetAsker
	return f.eachPlan(ctx, "approve", "Approving plans", options, func(ctx context.Context, e entry, plan *plans.Plan, table *Table) error {
		own := asked
		own.Codes = codesToAccept(plan, asked.Codes, key != nil)
		given := approval.Repeats(plan, own, key)
		// A later approval would differ from what the target has recorded.
		done := f.wasApplied(ctx, e, plan)
		if done && table.Status == Ready {
			table.markApplied(plan)
		}
		wanted := len(own.Codes) > 0 || table.Pending && (len(asked.Codes) == 0 || key != nil)
		if table.Status == Blocked || given || done || !wanted {
			return nil
		}
		if targets.showsApplied(ctx, plan) {
			table.markApplied(plan)
			return nil
		}
		var err error
		if key != nil {
			err = plan.Sign(own, key)
		} else {
			err = plan.Approve(own)
		}
		if err != nil {
			return err
		}
		return f.withPlanLocked(ctx, e, func() error { return f.addToSaved(ctx, e, plan, table) })
	}), nil
}

// addToSaved gives a plan's newest approval to the plan as the folder now has it, with whatever others have added.
func (f *Folder) addToSaved(ctx context.Context, e entry, approved *plans.Plan, table *Table) error {
	saved, err := f.readPlan(ctx, e)
	if err != nil {
		return err
	}
	if err := approval.AddNewest(saved, approved); err != nil {
		return fmt.Errorf("%s: %w", f.planLocation(e), err)
	}
	if err := f.write(ctx, f.planLocation(e), saved); err != nil {
		return err
	}
	table.Approved = true
	table.describe(saved)
	return nil
}

// codesToAccept returns those of the codes that are open in a plan or, for a signer, that are decisions of it.
func codesToAccept(plan *plans.Plan, codes []string, signing bool) []string {
	return plans.Codes(slices.DeleteFunc(slices.Clone(plan.Findings), func(f plans.Finding) bool {
		return f.Severity != plans.Decision || !slices.Contains(codes, f.Code) || !signing && plan.ApprovalOf(f) != nil
	}))
}

// checkCodes refuses, before anything is written, a code that no plan of any shard has as a decision.
func (f *Folder) checkCodes(ctx context.Context, codes []string, options Options) error {
	options.Shard = Shard{}
	groups := f.Show(ctx, options).Findings
	for _, code := range codes {
		if slices.ContainsFunc(groups, func(g Group) bool { return g.Code == code && g.Severity == plans.Decision }) {
			continue
		}
		explanation, err := plans.Explain(code)
		switch {
		case err != nil:
			return err
		case explanation.Severity == plans.Blocker:
			return fmt.Errorf("%w: %s is a blocker, which nobody can accept. %s", plans.ErrUsage, code, explanation.Advice)
		case f.picking != nil:
			return fmt.Errorf("%w: none of the picked tables has the decision %s; xlate show lists their decisions", plans.ErrUsage, code)
		default:
			return fmt.Errorf("%w: no plan in %s has the decision %s; xlate show lists their decisions", plans.ErrUsage, f.given, code)
		}
	}
	return nil
}

// Apply applies each plan that is neither blocked nor waiting for a decision.
// What is done already is found in the target, so the folder may be read-only.
func (f *Folder) Apply(ctx context.Context, options Options) (*Report, error) {
	ctx, err := f.reachTables(ctx, options)
	if err != nil {
		return nil, err
	}
	f.noteRoundApplied(ctx)
	return f.eachPlan(ctx, "apply", "Applying plans", options, func(ctx context.Context, e entry, plan *plans.Plan, table *Table) error {
		if table.Status == Blocked || table.Status == NeedsDecision {
			return nil
		}
		result, err := translate.Apply(ctx, plan)
		if err != nil {
			return err
		}
		table.Written = result.Written
		table.MetadataLocation = result.MetadataLocation
		table.SourceHead = result.SourceHead
		// The result of a plan with no versions, such as a cutover, does not say whether it had been applied before.
		status := Current
		if result.Written > 0 || table.Pending && len(plan.Versions) == 0 {
			status = Applied
		}
		table.settle(plan, status)
		f.noteApplied(ctx, e, plan)
		f.noteReverted(ctx, e, plan)
		return nil
	}), nil
}

// Verify compares the tables of each plan. One that cannot have been applied
// keeps its status, lest an older target pass for it.
func (f *Folder) Verify(ctx context.Context, comparison verify.Options, options Options) (*Report, error) {
	switch {
	case f.index.Reverts != "":
		const cause = "reverts write no versions to verify; plan them again, and each table with nothing left to remove is up to date"
		return nil, fmt.Errorf("%w: %s: %s", plans.ErrUsage, f.given, cause)
	case comparison.From != "" || comparison.To != "" || comparison.Baseline != nil:
		const cause = "--versions and --baseline are about one table; give its plan file instead of the folder"
		return nil, option.Reword(ctx, fmt.Errorf("%w: %s", plans.ErrUsage, cause))
	case comparison.Depth == "":
		comparison.Depth = verify.Files
	case !slices.Contains([]verify.Depth{verify.Metadata, verify.Files, verify.Rows}, comparison.Depth):
		return nil, fmt.Errorf("%w: there is no depth %q; choose metadata, files or rows", plans.ErrUsage, comparison.Depth)
	}
	ctx, err := f.reachTables(ctx, options)
	if err != nil {
		return nil, err
	}
	compare := func(ctx context.Context, _ entry, plan *plans.Plan, table *Table) error {
		if table.Status == Blocked || table.Status == NeedsDecision {
			return nil
		}
		result, err := verify.Plan(ctx, plan, comparison)
		if err == nil {
			table.compared(result)
		}
		return err
	}
	report := f.eachPlan(ctx, "verify", "Verifying tables", options, compare)
	report.Depth = comparison.Depth
	report.Latest = comparison.Latest
	return report, nil
}

func (t *Table) compared(result *verify.Result) {
	const differencesKept = 5
	t.Status, t.VersionsCompared, t.VersionsUncompared = Status(result.Verdict), result.VersionsCompared, len(result.Uncompared)
	t.VersionsBehind = result.VersionsBehind
	t.LagSeconds = result.LagSeconds
	t.Differences = slices.Clone(result.Differences[:min(len(result.Differences), differencesKept)])
	t.MoreDifferences = len(result.Differences) - len(t.Differences) + result.MoreDifferences
	switch unexcused := slices.IndexFunc(result.Uncompared, func(u verify.Uncompared) bool { return !u.Excused }); {
	case len(t.Differences) > 0:
		first := t.Differences[0]
		t.Detail = fmt.Sprintf("%s at version %s: %s", first.Kind, first.Source, first.Detail)
	case unexcused >= 0:
		first := result.Uncompared[unexcused]
		t.Detail = fmt.Sprintf("%s at version %s: %s", first.Reason, first.Source, first.Detail)
	case t.Status == Inconclusive:
		t.Detail = "no version could be compared"
	}
}
