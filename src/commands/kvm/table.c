#include "commands/kvm/table.h"

#include "base/real.h"
#include "text/span_text.h"

#include <inttypes.h>

const char *const kvm_order_names[KVM_ORDERS] = { "sample", "time", "max_t", "min_t",
						  "mean_t", "p50",  "p99",   "ev_name" };

struct kvm_line {
	struct kvm_subject subject;
	double values[KVM_NAME];
	double rank;
	double error;
};

static const struct {
	enum kvm_order value;
	const char *header;
	const char *short_header; /* on the screen */
	const char *key;
} durations[] = {
	{ KVM_MIN, "Min Time", "Min", "min_ns" },   { KVM_MAX, "Max Time", "Max", "max_ns" },
	{ KVM_MEAN, "Avg time", "Avg", "mean_ns" }, { KVM_P50, "p50", "p50", "p50_ns" },
	{ KVM_P99, "p99", "p99", "p99_ns" },
};

static bool is_for_programs(enum kvm_layout_style style)
{
	return style == KVM_AS_JSON || style == KVM_AS_CSV;
}

/* Programs read CSV by position, so its released layouts get no further column. Nor has the screen
 * room for one. */
static bool has_names(enum kvm_breakdown breakdown, enum kvm_layout_style style)
{
	return breakdown >= KVM_BY_THREAD ||
	       (breakdown && (style == KVM_AS_PERF || style == KVM_AS_JSON));
}

void kvm_table_deinit(struct kvm_table *table)
{
	table_deinit(&table->table);
	vec_deinit(&table->lines);
}

const char *kvm_table_name(const struct kvm_table *table, size_t row)
{
	return table->lines.items[row].subject.name;
}

static struct error *add_line(struct kvm_table *table, struct kvm_subject subject,
			      const struct latencies *latencies, struct kvm_view view)
{
	uint64_t median;
	uint64_t tail;

	TRY(latencies_percentile(latencies, 50, &median));
	TRY(latencies_percentile(latencies, 99, &tail));

	struct kvm_line line = {
		subject,
		{ (double)latencies->count, (double)latencies->sum, (double)latencies->most,
		  (double)latencies->least, latencies_mean(latencies), (double)median,
		  (double)tail },
		.error = latencies_relative_error(latencies),
	};

	line.rank = view.order == KVM_NAME ? 0 : line.values[view.order];
	table->samples += latencies->count;
	table->time += latencies->sum;
	return vec_push(&table->lines, line);
}

static int compare_lines(const void *left, const void *right)
{
	const struct kvm_line *a = left;
	const struct kvm_line *b = right;
	int order = COMPARE(b->rank, a->rank);

	order = order ?: strcmp(a->subject.name, b->subject.name);
	order = order ?: COMPARE(a->subject.owner.pid, b->subject.owner.pid);
	return order ?: COMPARE(a->subject.owner.number, b->subject.owner.number);
}

static struct error *add_column(struct table *table, const char *header, const char *key,
				enum column_kind kind)
{
	return table_add_column(table, (struct table_column){ header, key, kind });
}

static struct error *add_columns(struct table *table, enum kvm_kind kind,
				 enum kvm_breakdown breakdown, enum kvm_layout_style style)
{
	TRY(add_column(table, kvm_kinds[kind].header, "name", COLUMN_TEXT));
	TRY(add_column(table, "Samples", "samples", COLUMN_NUMBER));
	if (style != KVM_FOR_SCREEN || !breakdown)
		TRY(add_column(table, style == KVM_FOR_SCREEN ? "Share" : "Samples%",
			       "samples_percent", COLUMN_PERCENT));
	TRY(add_column(table, "Time%", "time_percent", COLUMN_PERCENT));
	if (is_for_programs(style))
		TRY(add_column(table, "", "time_ns", COLUMN_NUMBER));
	for (size_t i = style == KVM_FOR_SCREEN && breakdown; i < ARRAY_SIZE(durations); i++)
		TRY(add_column(table,
			       style == KVM_FOR_SCREEN ? durations[i].short_header :
							 durations[i].header,
			       durations[i].key, COLUMN_NUMBER));
	if (is_for_programs(style))
		TRY(add_column(table, "", "error_percent", COLUMN_NUMBER));
	if (breakdown && (style != KVM_FOR_SCREEN || breakdown < KVM_BY_THREAD))
		TRY(add_column(table, "VM", "pid", COLUMN_NUMBER));
	if (breakdown == KVM_BY_VCPU)
		TRY(add_column(table, "VCPU", "vcpu", COLUMN_NUMBER));
	if (breakdown == KVM_BY_THREAD)
		TRY(add_column(table, "Thread", "tid", COLUMN_NUMBER));
	if (breakdown == KVM_BY_FUNCTION)
		return add_column(table, "Function", "function", COLUMN_TEXT);
	return has_names(breakdown, style) ? add_column(table, "Name", "comm", COLUMN_TEXT) : NULL;
}

static const char *keep_duration(struct table *table, const struct kvm_line *line,
				 enum kvm_order value, enum kvm_layout_style style)
{
	double time = line->values[value];

	if (is_for_programs(style))
		return table_keep(table, "%.0f", time);
	if (style == KVM_AS_PERF)
		return value == KVM_MEAN ?
			       table_keep(table, "%.2fus ( +-%7.2f%% )", time / 1000, line->error) :
			       table_keep(table, "%.2fus", time / 1000);
	return table_keep_time(table, time);
}

static struct error *add_cells(struct kvm_table *whole, const struct kvm_line *line,
			       enum kvm_breakdown breakdown, enum kvm_layout_style style)
{
	struct table *table = &whole->table;

	TRY(table_add_text(table, line->subject.name, line->subject.name));
	TRY(table_add_number(table, (uint64_t)line->values[KVM_SAMPLES]));
	if (style != KVM_FOR_SCREEN || !breakdown)
		TRY(table_add_percent(table, (uint64_t)line->values[KVM_SAMPLES], whole->samples));
	TRY(table_add_percent(table, real_to_u64(line->values[KVM_TIME]), whole->time));
	if (is_for_programs(style))
		TRY(table_add_number(table, real_to_u64(line->values[KVM_TIME])));
	for (size_t i = style == KVM_FOR_SCREEN && breakdown; i < ARRAY_SIZE(durations); i++) {
		const char *text = keep_duration(table, line, durations[i].value, style);

		TRY(table_add_text(table, text, text));
	}
	if (is_for_programs(style))
		TRY(table_add_real(table, line->error, 2));

	const struct kvm_owner *owner = &line->subject.owner;

	if (breakdown && (style != KVM_FOR_SCREEN || breakdown < KVM_BY_THREAD))
		TRY(table_add_number(table, owner->pid));
	if (breakdown == KVM_BY_VCPU || breakdown == KVM_BY_THREAD)
		TRY(table_add_number(table, owner->number));
	return has_names(breakdown, style) ? table_add_text(table, owner->name, owner->name) : NULL;
}

struct error *kvm_table_fill(struct kvm_table *table, const struct kvm_stats *stats,
			     struct kvm_view view, enum kvm_layout_style style)
{
	vec_for_each(row, &stats->table.rows) {
		struct kvm_subject subject = kvm_stats_subject(stats, row->label);

		if (subject.kind == view.kind && kvm_row_latencies(row, view)->count)
			TRY(add_line(table, subject, kvm_row_latencies(row, view), view));
	}
	vec_sort(&table->lines, compare_lines);
	TRY(add_columns(&table->table, view.kind, stats->options->breakdown, style));
	vec_for_each(line, &table->lines)
		TRY(add_cells(table, line, stats->options->breakdown, style));
	return NULL;
}
