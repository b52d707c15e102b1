/* limen-trace frames the messages, but the sandbox chooses most of their bytes. Nothing here relies
 * on either: every length is checked, and every string that leaves ends in a NUL. */
#include "supervisor/sense/tracer_decode.h"

#include <fcntl.h>
#include <string.h>

struct span {
	const char *bytes;
	size_t length;
};

static bool split_pieces(const struct message *message, const char *data, struct span *pieces)
{
	size_t offset = sizeof(*message);

	for (int i = 0; i < PIECE_COUNT; i++) {
		if (message->lengths[i] > message->size - offset)
			return false;
		pieces[i] = (struct span){ data + offset, message->lengths[i] };
		offset += message->lengths[i];
	}
	return offset == message->size;
}

static bool is_string(struct span span)
{
	return span.length > 0 && span.bytes[span.length - 1] == '\0';
}

/* Writes a trail into buffer as a path. *ret is NULL if it is absent, or too long for a path. */
static bool decode_trail(struct span trail, const char *base, char *buffer, const char **ret)
{
	*ret = NULL;
	if (trail.length == 0)
		return true;

	char origin = trail.bytes[--trail.length];

	if (origin != TRAIL_FROM_ROOT && (origin != TRAIL_FROM_BASE || !base))
		return false;
	if (trail.length > 0 && !is_string(trail))
		return false;

	size_t start = origin == TRAIL_FROM_BASE && base[1] ? strlen(base) : 0;
	size_t end = start + trail.length; /* each NUL becomes a slash */

	if (end >= MESSAGE_PATH_MAX)
		return true;
	if (start > 0)
		memcpy(buffer, base, start);
	buffer[0] = '/';
	buffer[end ?: 1] = '\0';
	for (const char *name = trail.bytes; end > start;) {
		size_t length = strlen(name);

		if (length == 0)
			return false;
		end -= length + 1;
		buffer[end] = '/';
		memcpy(buffer + end + 1, name, length);
		name += length + 1;
	}
	*ret = buffer;
	return true;
}

static bool follows_last_link(const struct call *call)
{
	switch (call->kind) {
	case KIND_OPEN:
		return !(call->flags & O_NOFOLLOW);
	case KIND_STAT:
	case KIND_EXEC:
	case KIND_MODIFY:
		return !(call->flags & AT_SYMLINK_NOFOLLOW);
	case KIND_LSTAT:
	case KIND_LINK:
		return call->flags & AT_SYMLINK_FOLLOW;
	default:
		return call->kind == KIND_CHDIR;
	}
}

/* Drops a leading /proc/self/fd/N whose target is the base, unless the call is about that link. */
static bool decode_name(struct span name, size_t link_length, bool follows, struct call_path *path)
{
	if (!is_string(name) || name.length > MESSAGE_PATH_MAX || link_length >= name.length)
		return false;

	const char *rest = name.bytes + link_length;

	path->name = name.bytes;
	if (link_length > 0 && path->base && (follows || rest[0]))
		path->name = rest + strspn(rest, "/");
	return true;
}

static bool decode_address(struct span address, struct call *call)
{
	if (address.length < sizeof(sa_family_t) || address.length > sizeof(call->address))
		return false;
	memcpy(&call->address, address.bytes, address.length);
	call->address_length = address.length;
	return true;
}

static bool decode_call(const struct message *message, const struct span *pieces,
			struct tracer_event *event)
{
	struct call *call = &event->call;

	if (message->kind >= KIND_COUNT || message->kind == KIND_OPEN_HOW ||
	    message->kind == KIND_CREAT)
		return false;
	*call = (struct call){
		.kind = message->kind,
		.flags = message->flags,
		.path.name = "",
		.socket = message->socket,
		.finished = true,
		.error = message->error,
		.time_ns = message->time_ns,
	};
	if (!decode_trail(pieces[PIECE_BASE], NULL, event->base, &call->path.base) ||
	    !decode_trail(pieces[PIECE_BASE2], call->path.base, event->base2, &call->path2.base) ||
	    !decode_trail(pieces[PIECE_OPENED], call->path.base, event->opened, &call->opened))
		return false;
	if (call->kind >= KIND_CONNECT)
		return decode_address(pieces[PIECE_NAME], call);
	if (!decode_name(pieces[PIECE_NAME], message->link_lengths[0], follows_last_link(call),
			 &call->path))
		return false;

	/* The directory that a relative chdir started from is no longer known, only its result. */
	if (call->kind == KIND_CHDIR && call->error == 0 && call->path.name[0] != '/')
		call->path = (struct call_path){ call->opened, "" };
	if (call->kind == KIND_RENAME || call->kind == KIND_LINK || call->kind == KIND_SYMLINK)
		return decode_name(pieces[PIECE_NAME2], message->link_lengths[1], false,
				   &call->path2);
	return true;
}

static bool decode_exec(const struct message *message, const struct span *pieces,
			struct tracer_event *event)
{
	struct span arguments = pieces[PIECE_NAME2], variables = pieces[PIECE_VARIABLES];
	struct call *call = &event->call;

	if (message->kind != KIND_EXEC || arguments.length > sizeof(event->arguments) ||
	    (variables.length && !is_string(variables)) || !decode_call(message, pieces, event))
		return false;
	event->type = MESSAGE_EXEC;
	event->image =
		(struct exec_image){ call->opened ?: pieces[PIECE_NAME].bytes, event->arguments,
				     variables.bytes, arguments.length, variables.length };
	if (message->type == MESSAGE_SCRIPT) {
		call->opened = NULL;
		call->interpreter = event->arguments; /* the kernel puts it first */
	}

	/* The kernel calls execveat's file /dev/fd/N, and the exec itself may have closed N. */
	if (message->link_lengths[0] > 0 && !call->path.base && call->opened)
		call->path.name = call->opened;

	memcpy(event->arguments, arguments.bytes, arguments.length);
	event->arguments[arguments.length > 0 ? arguments.length - 1 : 0] = '\0';
	return true;
}

static bool decode_body(const struct message *message, const struct span *pieces,
			struct tracer_event *event)
{
	event->type = message->type;
	event->who = (struct tracee){ message->process, message->mount_namespace };
	switch (message->type) {
	case MESSAGE_READY:
	case MESSAGE_SYNCED:
	case MESSAGE_EXIT:
		return true;
	case MESSAGE_FAILED:
		event->call.error = message->error;
		event->text = pieces[PIECE_NAME].bytes;
		return message->error != 0 && is_string(pieces[PIECE_NAME]);
	case MESSAGE_LOST:
		event->lost = message->lost;
		return true;
	case MESSAGE_FORK:
		event->child = message->child;
		return true;
	case MESSAGE_CALL:
		return decode_call(message, pieces, event);
	case MESSAGE_EXEC:
	case MESSAGE_SCRIPT:
		return decode_exec(message, pieces, event);
	default:
		return false;
	}
}

int tracer_decode(const void *data, size_t size, struct tracer_event *event)
{
	struct span pieces[PIECE_COUNT];
	struct message message;

	if (size < sizeof(message))
		return 0;
	memcpy(&message, data, sizeof(message));
	if (message.size < sizeof(message) || message.size > MESSAGE_MAX)
		return -EBADMSG;
	if (size < message.size)
		return 0;
	if (!split_pieces(&message, data, pieces) || !decode_body(&message, pieces, event))
		return -EBADMSG;
	return message.size;
}
