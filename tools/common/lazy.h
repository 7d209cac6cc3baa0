/* SPDX-License-Identifier: MIT */
/*
 * Libraries that few runs need are opened on first use. Linking pfmon with
 * one that brings in libstdc++ would cost every run more than all else that
 * it does to start.
 */
#ifndef PFMON_COMMON_LAZY_H
#define PFMON_COMMON_LAZY_H

/* Exits with the remedy if @library or @symbol is not there. */
void *lazy_symbol(const char *library, const char *symbol);

/* @function, with the type that its header gives it, looked up once. */
#define LAZY(library, function) ({					\
	static typeof(function) *lazy_address;				\
									\
	if (!lazy_address)						\
		lazy_address = lazy_symbol(library, #function);		\
	lazy_address;							\
})

#endif
