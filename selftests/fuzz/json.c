// SPDX-License-Identifier: MIT
/* Changes JSON value by value. Byte by byte, few inputs would get past jansson to our code. */
#include <float.h>
#include <jansson.h>
#include <unistd.h>

#include "fuzz.h"
#include "util.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

#define ONE_OF(choices) ((choices)[random() % ARRAY_SIZE(choices)])

static json_t *changed_string(const char *old)
{
	char text[256];
	size_t size = strnlen(old, sizeof(text));

	size = LLVMFuzzerMutate(memcpy(text, old, size), size, sizeof(text));
	return json_stringn(text, size) ?: json_string("\xe6\xbc\xa2\x1b<&\"");
}

static json_t *changed(const json_t *old)
{
	static const json_int_t integers[] = {
		0, 0, 1, 2, 3, -1, 255, 65535, INT32_MAX - 1, INT32_MAX, UINT32_MAX, 1LL << 32,
		1LL << 53, 1LL << 62, INT64_MAX, INT64_MIN,
	};
	static const double reals[] = { 0.5, -1, 1e-9, 1e19, 1e39, 1e300, DBL_MIN, DBL_MAX };

	if (json_is_string(old) && random() % 4)
		return random() % 8 ? changed_string(json_string_value(old)) : json_string("");
	switch (random() % 8) {
	case 0:
		return random() % 2 ? json_null() : json_boolean(random() % 2);
	case 1:
		return json_real(ONE_OF(reals));
	case 2:
	case 3:
		return json_integer((json_int_t)((uint64_t)json_integer_value(old) + random() % 9 - 4));
	default:
		return json_integer(ONE_OF(integers));
	}
}

static bool descends_into(const json_t *value)
{
	return (json_array_size(value) || json_object_size(value)) && random() % 16;
}

static void mutate(json_t *parent);

static void mutate_array(json_t *array)
{
	size_t nr = json_array_size(array), at = random() % nr;
	json_t *value = json_array_get(array, at);

	if (descends_into(value))
		mutate(value);
	else if (random() % 8 == 0)
		json_array_remove(array, at);
	else if (random() % 4 == 0)
		json_array_insert_new(array, random() % nr, json_deep_copy(value));
	else if (random() % 4 == 0)
		json_array_set_new(array, random() % nr, json_deep_copy(value));
	else
		json_array_set_new(array, at, json_is_array(value) ? json_array() : changed(value));
}

static void mutate(json_t *parent)
{
	void *at = json_object_iter(parent);
	json_t *value;

	if (!at) {
		mutate_array(parent);
		return;
	}
	for (size_t skip = random() % json_object_size(parent); skip; skip--)
		at = json_object_iter_next(parent, at);
	value = json_object_iter_value(at);
	if (descends_into(value))
		mutate(value);
	else
		json_object_iter_set_new(parent, at, json_is_array(value) ? json_array() : changed(value));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	json_t *all = json_loadb((char *)data, size, 0, NULL);

	srandom(seed);
	if (json_array_size(all) < 2 || random() % 32 == 0) {
		json_decref(all);
		return LLVMFuzzerMutate(data, size, room);
	}
	do
		mutate(all);
	while (json_array_size(all) && random() % 2);
	if (random() % 2)
		json_array_set_new(all, 0, json_integer(random() % 65536));
	size = json_dumpb(all, (char *)data, room, JSON_COMPACT);
	json_decref(all);
	return size < room ? size : room;
}

unsigned int fuzz_write_documents(const struct input *input, const char *const *paths, size_t nr)
{
	json_t *all = json_loadb(input->at, input->size, 0, NULL);
	unsigned int choice = json_integer_value(json_array_get(all, 0));

	for (size_t i = 0; i < nr; i++) {
		char *text = json_dumps(json_array_get(all, i + 1), JSON_COMPACT | JSON_ENCODE_ANY);

		if (text)
			fuzz_write(paths[i], text, strlen(text));
		else
			unlink(paths[i]);
		free(text);
	}
	if (!json_is_array(all))
		fuzz_write(paths[nr - 1], input->at, input->size);
	json_decref(all);
	return choice;
}
