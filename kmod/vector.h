/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that commands take from user space. */
#ifndef PFM_VECTOR_H
#define PFM_VECTOR_H

#include <linux/perfmon.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "context.h"

static __always_inline int pfm_check_stride(u32 stride, size_t least)
{
	if (stride < least || stride % sizeof(u64))
		return -EINVAL;
	return stride > PFM_MAX_ARG_SIZE ? -E2BIG : 0;
}

/* An empty vector may leave its other fields zero. */
static __always_inline int pfm_vector_check(const struct pfm_vector *vector, size_t entry_size,
					    u32 known_flags)
{
	if (vector->flags & ~known_flags || vector->reserved)
		return -EINVAL;
	if (vector->count > PFM_MAX_ENTRIES)
		return -E2BIG;
	return vector->count ? pfm_check_stride(vector->entry_size, entry_size) : 0;
}

static __always_inline void __user *pfm_vector_entry(const struct pfm_vector *vector, u32 i)
{
	return u64_to_user_ptr(vector->entries + (u64)i * vector->entry_size);
}

/* A copy with entries of our own size, for kvfree(). */
static inline void *pfm_vector_copy(const struct pfm_vector *vector, size_t entry_size)
{
	int err = pfm_vector_check(vector, entry_size, 0);
	void *entries;
	u32 i;

	if (err)
		return ERR_PTR(err);
	entries = kvmalloc_array(vector->count, entry_size, PFM_GFP_LARGE);
	if (!entries)
		return ERR_PTR(-ENOMEM);
	if (vector->entry_size == entry_size)
		err = copy_from_user(entries, pfm_vector_entry(vector, 0),
				     vector->count * entry_size) ? -EFAULT : 0;
	for (i = 0; vector->entry_size != entry_size && i < vector->count && !err; i++)
		err = copy_struct_from_user(entries + i * entry_size, entry_size,
					    pfm_vector_entry(vector, i), vector->entry_size);
	if (!err)
		return entries;
	kvfree(entries);
	return ERR_PTR(err);
}

/* Write entries @stride apart, and zeroes over what a later version would have added. */
static __always_inline int pfm_put_entries(void __user *to, size_t stride, const void *entries,
					   size_t size, u32 count)
{
	if (likely(stride == size))
		return copy_to_user(to, entries, count * size) ? -EFAULT : 0;
	for (; count--; to += stride, entries += size)
		if (copy_to_user(to, entries, size) || clear_user(to + size, stride - size))
			return -EFAULT;
	return 0;
}

#endif
