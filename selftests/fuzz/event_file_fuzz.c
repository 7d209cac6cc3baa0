// SPDX-License-Identifier: MIT
/* The file of pfmon -c. */
#include "../../tools/pfmon/event_file.h"
#include "fuzz.h"

bool fuzz_one(struct input *input)
{
	char *events;

	fuzz_write("events", input->at, input->size);
	events = event_file_read("events");
	assert(*events);
	free(events);
	return true;
}
