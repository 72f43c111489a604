#include "runtimes/python/python.h"

#include "capture/bpf/bpf.h"
#include "capture/bpf/sample_hook.h"
#include "capture/rings/live_source.h"
#include "capture/target/programs.h"
#include "runtimes/environment.h"
#include "runtimes/python/carried_walk.h"
#include "runtimes/python/interpreter.h"
#include "runtimes/python/processes.h"

#define NOT_SHOWN "Python's functions are not shown"
#define FIRST_WITH_TRAMPOLINES 12

extern const char walk_bpf_o[];
extern const size_t walk_bpf_o_size;

/* The latest on one CPU and in one lane, until its sample comes. */
struct waiting_walk {
	uint32_t tid;
	struct named_walk walk;
};

struct python {
	struct live_tap tap;
	struct runtime_context context;

	pthread_mutex_t lock; /* over these two */
	struct python_processes processes;
	bool is_wanted;

	/* For whichever thread reads the source. */
	bool has_tried_loading;
	bool is_loaded;
	struct sample_hook hook;
	struct python_settings settings;
	struct message_reader reader;
	VEC(struct waiting_walk) waiting; /* SIDE_LANES for each CPU */
	struct walk_carrier carrier;
};

bool python_has_bpf(void)
{
	struct error *error = bpf_code_check();
	bool is_usable = !error;

	error_destroy(error);
	return is_usable;
}

static void publish_settings(struct python *python)
{
	python->settings.epoch = python->reader.epoch;
	bpf_map_set(bpf_code_map(python->hook.code, "settings"), 0, &python->settings);
}

static struct error *load_program(struct python *python)
{
	struct stat namespace;

	TRY(sample_hook_attach(&python->hook,
			       (struct bytes){ (const uint8_t *)walk_bpf_o, walk_bpf_o_size }));
	python->settings.pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ?
						 (uint32_t) namespace.st_ino :
						 INITIAL_PID_NAMESPACE;
	publish_settings(python);
	python->is_loaded = true;

	LOCK_SCOPE(&python->lock);
	python_processes_publish(&python->processes, bpf_code_map(python->hook.code, "processes"));
	return NULL;
}

static bool is_wanted(struct python *python)
{
	LOCK_SCOPE(&python->lock);

	return python->is_wanted;
}

/* It takes too long for the thread that empties the rings. */
static void load_if_wanted(struct python *python)
{
	if (python->has_tried_loading || !is_wanted(python))
		return;
	python->has_tried_loading = true;

	struct error *error = load_program(python);

	if (error)
		notice(&python->context.notices, NOT_SHOWN ": %s", error->message);
	error_destroy(error);
}

/* By its name, or the first line of a script. A wrong guess costs only time. */
static bool looks_like_python(const char *command)
{
	struct path path;
	char line[256];

	return program_find(command, &path) &&
	       (starts_with(path_base_name(path.text), "python") ||
		(file_read_line(path.text, line, sizeof(line)) && starts_with(line, "#!") &&
		 strstr(line, "python")));
}

/* Loads the program before the first sample, if it is plain that it will be needed. */
static void prepare(struct live_tap *tap)
{
	struct python *python = CONTAINER_OF(tap, struct python, tap);
	const struct workload *workload = python->context.target->workload;

	if (workload && looks_like_python(workload->name) && python_has_bpf()) {
		LOCK_SCOPE(&python->lock);
		python->is_wanted = true;
	}
	load_if_wanted(python);
}

static struct error *read_message(struct python *python, const struct side_record *side)
{
	size_t index = (size_t)side->cpu * SIDE_LANES + side->lane;

	TRY(vec_extend_to(&python->waiting, index + 1));
	python->waiting.items[index].tid = side->tid;
	python->waiting.items[index].walk.is_present = false;
	return message_read(&python->reader, side->message, &python->waiting.items[index].walk);
}

static struct error *add_walk(struct python *python, struct record *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct sample_fields fields;

	if (!attr_is_hooked(attr) || !sample_decode(attr, sample->bytes, &fields))
		return NULL;

	const struct watched_process *process = keyed_find(&python->processes.by_pid, fields.pid);
	size_t index = (size_t)fields.cpu * SIDE_LANES + attr_lane(attr);
	struct waiting_walk *waiting =
		index < python->waiting.count ? &python->waiting.items[index] : NULL;
	bool has_walk = waiting && waiting->walk.is_present && waiting->tid == fields.tid;
	struct carried_walk carried = { .evaluator = process ? process->evaluator :
							       (struct evaluator){ 0 } };

	if (has_walk) {
		waiting->walk.is_present = false;
		carried.is_whole = waiting->walk.is_whole;
		carried.words =
			(struct call_chain){ waiting->walk.words.items, waiting->walk.words.count };
	}
	return process || has_walk ? walk_carrier_add(&python->carrier, carried, sample) : NULL;
}

static struct error *read_record(struct python *python, struct record *record, bool *is_ours)
{
	const struct event *first = python->context.source->info.events.events.items[0];
	uint32_t type = record_type(record->bytes);
	struct side_record side;

	*is_ours = side_record_decode(&first->attr, record->bytes, &side);
	if (*is_ours)
		return read_message(python, &side);
	if (type == PERF_RECORD_LOST) {
		sample_hook_mend_loss(&python->hook, record,
				      first->ids.count ? first->ids.items[0] : 0);
		/* A walk may have lost its sample, and the next sample its walk. */
		vec_for_each(waiting, &python->waiting)
			waiting->walk.is_present = false;
	}
	return type == PERF_RECORD_SAMPLE && record->event ? add_walk(python, record) : NULL;
}

static struct error *filter(struct live_tap *tap, record_list *records)
{
	struct python *python = CONTAINER_OF(tap, struct python, tap);
	struct error *error;
	size_t kept = 0;

	load_if_wanted(python);
	if (!python->has_tried_loading)
		return NULL;

	LOCK_SCOPE(&python->lock);
	error = python_processes_follow(&python->processes, records);
	vec_for_each(record, records) {
		bool is_ours = false;

		if (python->hook.code && !error)
			error = read_record(python, record, &is_ours);
		if (is_ours)
			block_release(record->block, 1);
		else
			records->items[kept++] = *record;
	}
	records->count = kept;
	if (python->is_loaded && python->settings.epoch != python->reader.epoch)
		publish_settings(python);
	python_processes_sweep(&python->processes);
	return error;
}

static struct error *create(const struct runtime_context *context, void **state)
{
	struct python *python = malloc(sizeof(*python));
	const struct plan *plan = live_plan(context->source);

	TRY_ALLOC(python);
	*python = (struct python){
		.tap = { prepare, filter },
		.context = *context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.processes.map = -1,
		.reader.functions = context->functions,
	};
	sample_hook_init(&python->hook, plan, live_events(context->source));
	if (plan_is_hooked(plan))
		live_set_tap(context->source, &python->tap);
	*state = python;
	return NULL;
}

static void destroy(void *state)
{
	struct python *python = state;

	sample_hook_deinit(&python->hook);
	python_processes_deinit(&python->processes);
	message_reader_deinit(&python->reader);
	vec_for_each(waiting, &python->waiting)
		vec_deinit(&waiting->walk.words);
	vec_deinit(&python->waiting);
	walk_carrier_deinit(&python->carrier);
	free(python);
}

static void refuse_version(const struct python *python, const char *path, unsigned minor)
{
	const struct notice_sink *notices = &python->context.notices;

	if (minor >= PYTHON_OLDEST_MINOR && minor <= PYTHON_NEWEST_MINOR)
		notice(notices, NOT_SHOWN ": %s is not a usual build of a released Python 3.%u",
		       path, minor);
	else
		notice(notices,
		       NOT_SHOWN ": %s is %s than the versions that kymo knows, 3.%u to 3.%u", path,
		       minor > PYTHON_NEWEST_MINOR ? "newer" : "older", PYTHON_OLDEST_MINOR,
		       PYTHON_NEWEST_MINOR);
}

/* A profile without stacks gets a hint, unless it is of all that runs. A trace of events gets none.
 */
static void refuse_events(const struct python *python)
{
	const struct notice_sink *notices = &python->context.notices;

	vec_for_each(spec, &live_plan(python->context.source)->events) {
		if (spec->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			notice(notices, NOT_SHOWN " with %s",
			       spec->attr.write_backward ? "--overwrite" :
							   "--call-graph fp or lbr; use dwarf");
		else if (spec->attr.freq && !python->context.target->all_cpus)
			notice(notices, NOT_SHOWN " without stacks; use --call-graph dwarf");
	}
}

/* The command got that setting only because BPF cannot be used. */
static void explain_trampolines(const struct python *python, unsigned minor)
{
	struct error *error = bpf_code_check();

	if (error && minor >= FIRST_WITH_TRAMPOLINES)
		notice(&python->context.notices,
		       "Python's functions have no lines, and with its -I or -E are not shown: %s",
		       error->message);
	else if (error)
		notice(&python->context.notices, NOT_SHOWN ": %s; or use Python 3.12 or later",
		       error->message);
	error_destroy(error);
}

static struct error *see_mapping(void *state, const struct mmap_record *mmap, struct binary *binary)
{
	struct python *python = state;
	const struct elf_file *file = binary_file(binary);
	struct python_interpreter interpreter;
	uint64_t offset;

	if (!file || !python_interpreter_find(file, &interpreter))
		return NULL;
	if (environment_asks_for_map(python->context.target, LANGUAGE_PYTHON)) {
		explain_trampolines(python, interpreter.minor_version);
		return NULL;
	}
	if (!plan_is_hooked(live_plan(python->context.source))) {
		refuse_events(python);
		return NULL;
	}
	if (!interpreter.has_layout) {
		refuse_version(python, mmap->path, interpreter.minor_version);
		return NULL;
	}
	if (!elf_file_offset_of(file, interpreter.evaluator.address, &offset) ||
	    offset - mmap->offset >= mmap->size)
		return NULL;

	struct watched_process process = {
		interpreter.process,
		{ mmap->start + offset - mmap->offset, interpreter.evaluator.size },
		mmap->start,
		.since = UINT64_MAX,
	};
	uint64_t shift = process.evaluator.start - interpreter.evaluator.address;

	process.python.runtime += shift;
	process.python.code_type += shift;

	LOCK_SCOPE(&python->lock);
	python->is_wanted = true;
	return python_processes_add(&python->processes, mmap->pid, process);
}

static struct error *add_frames(void *state, const struct runtime_sample *sample,
				runtime_frames *frames)
{
	struct python *python = state;
	struct carried_walk walk;

	if (!carried_walk_decode(sample->carried, &walk))
		return NULL;
	/* A thread whose state could not be read looks like one that runs no Python. */
	if (walk.words.count ? !walk.is_whole : sample_is_in_evaluator(sample, walk.evaluator))
		++*python->context.incomplete_stacks;
	TRY(place_frames(sample, walk.evaluator, walk.words, frames));
	replace_trampolines(sample, frames);
	return NULL;
}

const struct runtime python_runtime = {
	.language = LANGUAGE_PYTHON,
	.create = create,
	.destroy = destroy,
	.see_mapping = see_mapping,
	.add_frames = add_frames,
};
