package google

import (
	"context"

	monitoring "google.golang.org/api/monitoring/v3"
)

// The metrics of Cloud Monitoring that tell of a pipeline. There is no job/num_workers.
const (
	BacklogMetric    = "pubsub.googleapis.com/subscription/num_undelivered_messages"
	BacklogAgeMetric = "pubsub.googleapis.com/subscription/oldest_unacked_message_age"
	// One region's outage blanks the two above, but not these.
	RegionalBacklogMetric    = "pubsub.googleapis.com/subscription/num_unacked_messages_by_region"
	RegionalBacklogAgeMetric = "pubsub.googleapis.com/subscription/oldest_unacked_message_age_by_region"
	// The backlog in bytes serves an alert, but cannot be compared with a number of copies.
	BacklogBytesMetric         = "pubsub.googleapis.com/subscription/backlog_bytes"
	RegionalBacklogBytesMetric = "pubsub.googleapis.com/subscription/unacked_bytes_by_region"
	// SeeksMetric counts attempts, failed ones too.
	SeeksMetric = "pubsub.googleapis.com/subscription/seek_request_count"
	// WorkersMetric exists only for Streaming Engine jobs. VCPUsMetric exists for all, and is not a count of workers.
	WorkersMetric = "dataflow.googleapis.com/job/active_worker_instances"
	VCPUsMetric   = "dataflow.googleapis.com/job/current_num_vcpus"
	// PullsMetric is what links a job of any name to a subscription.
	PullsMetric = "dataflow.googleapis.com/job/pubsub/pulled_message_ages"
)

// MonitoringClient connects to Cloud Monitoring.
func (a Access) MonitoringClient(ctx context.Context) (*monitoring.Service, error) {
	options, err := a.Options(rootPath)
	if err != nil {
		return nil, err
	}
	return monitoring.NewService(ctx, options...)
}

// AlertPolicies lists a project's alert policies, the disabled ones too.
func (a Access) AlertPolicies(ctx context.Context, project string) ([]*monitoring.AlertPolicy, error) {
	client, err := a.MonitoringClient(ctx)
	if err != nil {
		return nil, err
	}
	pages, err := AllPages(ctx, Monitoring, client.Projects.AlertPolicies.List("projects/"+project).Pages)
	if err != nil {
		return nil, Monitoring.Explain(project, err)
	}
	var policies []*monitoring.AlertPolicy
	for _, page := range pages {
		policies = append(policies, page.AlertPolicies...)
	}
	return policies, nil
}
