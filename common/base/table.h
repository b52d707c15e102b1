/* uthash, with a faster hash function and our answer to running out of memory. */
#pragma once

#include <stdint.h>

#include "common/base/alloc.h"

uint64_t table_hash(const void *data, size_t size, uint64_t seed);

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)table_hash(key, size, 0))
#define uthash_malloc(size) must_alloc(malloc(size))
#include <uthash.h>

/* Empties a table, and calls release on each of its entries. */
#define TABLE_CLEAR(table, release)                                                                \
	do {                                                                                       \
		__typeof__(table) entry_ = (table), next_;                                         \
		HASH_CLEAR(hh, table);                                                             \
		for (; entry_; entry_ = next_) {                                                   \
			next_ = entry_->hh.next;                                                   \
			release(entry_);                                                           \
		}                                                                                  \
	} while (0)
