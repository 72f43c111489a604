#include "symbols/binary_set.h"

struct binary_set {
	struct search_paths search;
	pthread_mutex_t lock;
	struct interner identities; /* numbers the binaries */
	VEC(struct binary *) binaries;
	struct binary *kernel;
	struct buffer key;
};

struct error *binary_set_create(const struct search_paths *search, struct binary_set **set)
{
	TRY_ALLOC(*set = malloc(sizeof(**set)));
	**set = (struct binary_set){ .search = *search, .lock = PTHREAD_MUTEX_INITIALIZER };
	return NULL;
}

void binary_set_destroy(struct binary_set *set)
{
	if (!set)
		return;
	vec_for_each(binary, &set->binaries)
		binary_destroy(*binary);
	vec_deinit(&set->binaries);
	interner_deinit(&set->identities);
	buffer_deinit(&set->key);
	pthread_mutex_destroy(&set->lock);
	free(set);
}

struct error *binary_set_get(struct binary_set *set, const struct binary_identity *identity,
			     struct binary **binary)
{
	OWNED(binary) *created = NULL;
	struct buffer *key = &set->key;
	uint32_t id;
	LOCK_SCOPE(&set->lock);

	key->size = 0;
	buffer_put_u32(key, identity->kind);
	buffer_put_u64(key, identity->load_address);
	buffer_put(key, identity->build_id.bytes, BUILD_ID_MAX);
	buffer_puts(key, identity->path);
	TRY(buffer_check(key));
	if (!interner_find(&set->identities, key->data, key->size, &id)) {
		TRY(binary_create(identity, &set->search,
				  identity->kind == BINARY_MODULE ? set->kernel : NULL, &created));
		TRY(vec_reserve(&set->binaries, 1));
		TRY(intern(&set->identities, key->data, key->size, &id));
		created->id = id;
		if (identity->kind == BINARY_KERNEL && !set->kernel)
			set->kernel = created;
		set->binaries.items[set->binaries.count++] = TAKE(created);
	}
	*binary = set->binaries.items[id];
	return NULL;
}

struct binary *binary_set_at(struct binary_set *set, uint32_t id)
{
	LOCK_SCOPE(&set->lock);

	return id < set->binaries.count ? set->binaries.items[id] : NULL;
}
