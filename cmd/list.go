package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list SOURCE",
		Short: "Show the repairs that a database has recorded, and their quarantines",
		Long: `Show each repair of a database, a BigQuery dataset or a project: its id, where
it stands, what its quarantine holds now, and the commands that validate, undo
or purge it without the plan file. It changes nothing.`,
		Example: `  unreplay dedupe list warehouse.duckdb
  unreplay dedupe list postgres://me@host/warehouse --table events
  unreplay dedupe list bq://project.dataset --format json`,
		Args: needs("a SOURCE"),
	}
	command.ValidArgsFunction = a.completeSource
	a.define(command, spec.Inspect, a.list, a.outputSettings(report.Table, report.JSON)...)
	reword(command, "table", "only the repairs of this `TABLE` or SCHEMA.TABLE")
	return command
}

func (a *app) list(ctx context.Context, args []string) error {
	job, err := a.resolve(args[0])
	if err != nil {
		return err
	}
	listing, err := job.List(ctx)
	if err != nil {
		return err
	}
	if len(listing.Unread) > 0 {
		a.exitCode = exitUnfinished
	}
	return a.emit(job.Output, func(w io.Writer) error {
		return layout.Write(w, string(job.Format), a.style(job.Output), listing, func(s *layout.Screen) { listingScreen(s, listing) }, nil)
	})
}

func listingScreen(s *layout.Screen, listing repair.Listing) {
	s.Line(listingHeadline(listing))
	for _, failure := range listing.Unread {
		s.Say("FAILED", words.Capital(failure)+".")
	}
	for _, unfinished := range listing.HalfDone {
		s.Say("WARNING", unfinished.Advice())
	}
	for _, listed := range listing.Repairs {
		s.Gap()
		repairScreen(s, listed)
	}
	s.Gap()
	s.Bill(listing.BytesBilled)
}

func listingHeadline(listing repair.Listing) string {
	where := "in " + listing.Source
	if listing.Table != "" {
		where = "for " + listing.Table + " " + where
	}
	switch count := len(listing.Repairs); {
	case len(listing.Unread) > 0:
		return fmt.Sprintf("%s could be read %s, and there may be more.", words.Count(count, "repair", "repairs"), where)
	case count == 0:
		return "No repairs are recorded " + where + "."
	default:
		return fmt.Sprintf("%s recorded %s.", words.Count(count, "repair is", "repairs are"), where)
	}
}

func repairScreen(s *layout.Screen, listed repair.Listed) {
	label := "APPLIED"
	story := fmt.Sprintf("Plan %s removed %s from %s %s.", listed.PlanID, words.Rows(listed.RowsRemoved), listed.Table,
		repair.Event{At: listed.AppliedAt, By: listed.AppliedBy}.When())
	if listed.State == dedupe.StateUndone {
		label = "UNDONE"
		story += " It was undone " + latest(listed, dedupe.ActionUndo).When() + "."
	}
	s.Say(label, story)

	quarantine := listed.Quarantine
	switch quarantine.State {
	case repair.QuarantineKept:
		size := words.Rows(*quarantine.Rows)
		if quarantine.Bytes > 0 {
			size += " (" + words.Bytes(quarantine.Bytes) + ")"
		}
		s.Say("Kept", fmt.Sprintf("%s in the quarantine %s.", size, quarantine.Table))
	case repair.QuarantinePurged:
		s.Say("Purged", fmt.Sprintf("The quarantine %s was purged %s.", quarantine.Table, latest(listed, dedupe.ActionPurge).When()))
	case repair.QuarantineMissing:
		s.Say("WARNING", fmt.Sprintf("The quarantine %s is gone, though it was not purged.", quarantine.Table))
	case repair.QuarantineUnreadable:
		s.Say("WARNING", fmt.Sprintf("The size of the quarantine %s is not known.", quarantine.Table))
	}
	s.SayEach("Note", listed.Notes)
	labels := map[dedupe.Action]string{dedupe.ActionValidate: "Check", dedupe.ActionUndo: "Undo", dedupe.ActionPurge: "Purge"}
	for _, next := range listed.Next {
		s.Command(labels[next.Action], next.Args)
	}
}

func latest(listed repair.Listed, action dedupe.Action) (found repair.Event) {
	for _, event := range listed.History {
		if event.Action == action {
			found = event
		}
	}
	return found
}
