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

/* Room for @size bytes: @few, an array on the caller's stack, if that will do. */
#define pfm_room_get(few, size) \
	((size) <= sizeof(few) ? (void *)(few) : kvmalloc(size, PFM_GFP_LARGE))

static __always_inline void pfm_room_put(const void *few, void *room)
{
	if (room != few)
		kvfree(room);
}

/* Four struct pfm_pmd fit. */
struct pfm_few_entries {
	u64 words[44];
};

/* A copy with entries of our own size, for pfm_room_put(). */
static inline void *pfm_vector_copy(const struct pfm_vector *vector, size_t entry_size,
				    struct pfm_few_entries *few)
{
	int err = pfm_vector_check(vector, entry_size, 0);
	void *entries;
	u32 i;

	if (err)
		return ERR_PTR(err);
	entries = pfm_room_get(few->words, vector->count * entry_size);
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
	pfm_room_put(few, entries);
	return ERR_PTR(err);
}

/* For a few words, copy_to_user() is slow. */
static __always_inline int pfm_put_words(void __user *to, const void *words, size_t size)
{
	u64 __user *word = to;
	u64 __user *end = to + size;
	const u64 *from = words;

	if (size > sizeof(struct pfm_few_entries))
		return copy_to_user(to, words, size) ? -EFAULT : 0;
	if (!user_write_access_begin(to, size))
		return -EFAULT;
#pragma GCC unroll 4
	for (; word != end; word++, from++)
		unsafe_put_user(*from, word, fault);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

/* Write entries @stride apart, and zeroes over what a later version would have added. */
static __always_inline int pfm_put_entries(void __user *to, size_t stride, const void *entries,
					   size_t size, u32 count)
{
	if (likely(stride == size))
		return pfm_put_words(to, entries, count * size);
	for (; count--; to += stride, entries += size)
		if (copy_to_user(to, entries, size) || clear_user(to + size, stride - size))
			return -EFAULT;
	return 0;
}

#endif
