/* The lane: how the shim makes a call without being stopped, and reports it afterwards.
 *
 * A call with LANE_MARK as its sixth argument passes the filter. Its outcome goes into a ring that
 * all processes share with the supervisor. Whatever does not fit there, and the request for the
 * ring itself, travels as a trapped openat(LANE_DOOR, NULL, request, argument).
 *
 * Under every sensor, sendto(LANE_DOOR, name, length, 0, address, size) says that looking up name
 * gave this address or, if name is empty, that a connection to it never came about. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/protocol/calls.h"

#define LANE_MARK 0x656e616c6e656d69UL
#define LANE_DOOR (-0x6c696d)
#define LANE_SLOTS 8192
#define LANE_PATH_SIZE 240
#define LANE_BANS 2048

enum lane_request {
	LANE_JOIN,   /* returns the program's id << 32 | a descriptor for the ring */
	LANE_WAKE,   /* the ring has news */
	LANE_REPORT, /* argument points to a struct lane_report */
};

static inline bool lane_carries(uint32_t kind)
{
	return kind == KIND_OPEN || kind == KIND_STAT || kind == KIND_READLINK;
}

struct lane_report {
	uint32_t kind, flags;
	int32_t error, dir_fd;
	uint64_t name;
};

enum slot_state {
	SLOT_FREE,
	SLOT_WRITING,
	SLOT_READY,
};

/* Slots are of one size and carry their own state, so a writer that is killed half-way blocks
 * only its own. */
struct lane_slot {
	_Atomic uint32_t state;
	uint32_t program;
	uint32_t flags;
	uint16_t error;
	uint16_t kind;
	char path[LANE_PATH_SIZE]; /* absolute */
};

struct lane_ring {
	_Alignas(64) _Atomic uint64_t head; /* the next ticket; its slot is ticket % LANE_SLOTS */
	_Alignas(64) _Atomic uint64_t tail; /* the supervisor has passed all tickets below this */
	_Atomic uint32_t asleep;	    /* the next writer must send LANE_WAKE */
	_Atomic uint32_t epoch; /* changes when a descriptor or directory may have a new name */
	/* By program id: its paths no longer mean what they did when it joined, so it must leave.
	 */
	_Alignas(64) _Atomic uint8_t banned[LANE_BANS];
	_Alignas(256) struct lane_slot slots[LANE_SLOTS];
};
