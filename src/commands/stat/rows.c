#include "commands/stat/rows.h"

#include "base/real.h"

#include <math.h>

/* Above this share of the time, it would show as 100.00%. */
#define ALL_THE_TIME 0.99995

static struct error *add_row(const struct counts *counts, const struct count_scope *scope,
			     size_t event, count_row_list *rows)
{
	const struct event_spec *spec = &counts->events->items[event];
	const struct count *count = &scope->counts[event];
	enum event_support support = counts->support.items[event];
	double scale = count_scale(spec);
	double share = count->enabled_ns > 0 ? MIN(count->running_ns / count->enabled_ns, 1) : 1;
	struct count_row row = {
		.scope = scope,
		.event = spec->name,
		.cgroup = spec->cgroup ?: "",
		.state = support == SUPPORT_ABSENT	 ? COUNT_NOT_SUPPORTED :
			 support == SUPPORT_NEEDS_KERNEL ? COUNT_NEEDS_KERNEL :
			 count->value.count		 ? COUNT_COUNTED :
							   COUNT_NOT_COUNTED,
		.value = count->value.mean * scale,
		.unit = count_is_clock(spec) ? "msec" : spec->unit,
		.has_fraction = scale != trunc(scale),
		.spread = average_spread(&count->value),
		.running_ns = real_to_u64(count->running_ns / (double)counts->elapsed_ns.count),
		.running_percent = 100 * share,
		.is_multiplexed = share < ALL_THE_TIME,
		.metric.unit = "",
	};

	if (row.state == COUNT_NOT_COUNTED && !count->is_present && counts->split != SPLIT_NONE)
		return NULL; /* its PMU is elsewhere */
	if (row.state == COUNT_COUNTED)
		TRY(count_derive(counts, scope, event, &row.metric));
	return vec_push(rows, row);
}

static struct error *add_metric_row(const struct counts *counts,
				    const struct count_metrics *metrics,
				    const struct count_scope *scope, size_t index,
				    count_row_list *rows)
{
	struct metric_value found;

	TRY(count_metrics_evaluate(metrics, counts, scope, index, &found));

	bool has_value = !isnan(found.value);
	struct count_row row = {
		.scope = scope,
		.is_metric = true,
		.event = found.metric->name,
		.cgroup = found.cgroup ?: "",
		.state = has_value ? COUNT_COUNTED : COUNT_NOT_COUNTED,
		.unit = "",
		.running_percent = found.running_percent,
		.is_multiplexed = found.running_percent < 100 * ALL_THE_TIME,
		.metric.unit = found.metric->unit,
	};

	if (has_value) {
		row.metric.kind = *found.metric->unit == '%' ? METRIC_PERCENT : METRIC_RATE;
		row.metric.value = found.value;
	}
	return found.is_present || !counts->split ? vec_push(rows, row) : NULL;
}

struct error *count_rows_make(const struct counts *counts, count_row_list *rows)
{
	bool by_scope = count_split_joins_cpus(counts->split);
	size_t events = counts->events->count;
	size_t scopes = counts->scopes.count;

	for (size_t i = 0; i < events * scopes; i++)
		TRY(add_row(counts, &counts->scopes.items[by_scope ? i / events : i % scopes],
			    by_scope ? i % events : i / scopes, rows));
	return NULL;
}

struct error *count_rows_add_metrics(const struct counts *counts,
				     const struct count_metrics *metrics, count_row_list *rows)
{
	vec_for_each(scope, &counts->scopes) {
		for (size_t i = 0; i < count_metrics_size(metrics); i++)
			TRY(add_metric_row(counts, metrics, scope, i, rows));
	}
	return NULL;
}
