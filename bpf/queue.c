#include "bpf/queue.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>

#define KEPT_RESIDENT ((size_t)1 << 20)

int queue_map(struct queue *ret, struct error *err)
{
	void *data = mmap(NULL, QUEUE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (data == MAP_FAILED)
		return fail_errno(err, errno, "cannot reserve memory for eBPF events");
	*ret = (struct queue){ .data = data };
	return 0;
}

void queue_add(struct queue *queue, const void *bytes, size_t size)
{
	size_t offset = queue->added % QUEUE_SIZE;
	size_t first = MIN(size, QUEUE_SIZE - offset);

	memcpy(queue->data + offset, bytes, first);
	memcpy(queue->data, (const char *)bytes + first, size - first);
	queue->added += size;
}

int queue_send(struct queue *queue, int socket)
{
	while (queue_length(queue) > 0) {
		size_t offset = queue->sent % QUEUE_SIZE;
		size_t size = MIN(queue_length(queue), QUEUE_SIZE - offset);
		ssize_t sent =
			send(socket, queue->data + offset, size, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0)
			return errno == EAGAIN ? 0 : -errno;
		queue->sent += sent;
		if ((size_t)sent < size)
			return 0;
	}
	if (queue->added > KEPT_RESIDENT)
		madvise(queue->data + KEPT_RESIDENT, QUEUE_SIZE - KEPT_RESIDENT, MADV_DONTNEED);
	queue->sent = queue->added = 0;
	return 0;
}
