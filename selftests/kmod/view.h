/* SPDX-License-Identifier: MIT */
/* The library's inline reader, on a view that is mapped without the library. */
#ifndef SELFTESTS_VIEW_H
#define SELFTESTS_VIEW_H

#include <perfmon/reader.h>
#include <sys/mman.h>

#include "lib/user_access.h"
#include "support.h"

/* Returns a negative errno, or 0 with a reader of the first @n PMDs. */
static inline int view_try_map(int fd, int n, struct pfm_reader *reader)
{
	struct pfm_view *view = mmap(NULL, sizeof(*view), PROT_READ, MAP_SHARED, fd,
				     PFM_VIEW_OFFSET);

	if (view == MAP_FAILED)
		return -errno;
	*reader = (struct pfm_reader){ .thread = pfm_reader_thread(), .view = view };
	for (int pmd = 0; pmd < n; pmd++)
		reader->pmds[pmd] = &view->pmds[pmd];
	return 0;
}

static inline void view_unmap(struct pfm_reader *reader)
{
	MUST(munmap((void *)reader->view, sizeof(*reader->view)));
}

#endif
