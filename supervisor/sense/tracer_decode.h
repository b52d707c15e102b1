/* Turns limen-trace's bytes into calls. Pure: it touches nothing but its arguments. */
#pragma once

#include "common/protocol/tracer.h"
#include "supervisor/sense/tracer.h"

struct tracer_event {
	enum message_type type; /* never MESSAGE_SCRIPT: that arrives as MESSAGE_EXEC */
	struct tracee who;
	pid_t child;	  /* MESSAGE_FORK */
	uint64_t lost;	  /* MESSAGE_LOST */
	struct call call; /* MESSAGE_CALL and MESSAGE_EXEC; only its error for MESSAGE_FAILED */
	const char *text; /* MESSAGE_FAILED */
	struct exec_image image; /* MESSAGE_EXEC */

	char arguments[MESSAGE_ARGUMENTS_MAX];
	char base[MESSAGE_PATH_MAX], base2[MESSAGE_PATH_MAX], opened[MESSAGE_PATH_MAX];
};

/* Decodes the first message in data and returns its size; 0 if it is not all there yet; -EBADMSG
 * if it is malformed. The event's strings point into data and into the event itself. */
MUST_CHECK int tracer_decode(const void *data, size_t size, struct tracer_event *event);
