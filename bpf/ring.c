#include "bpf/ring.h"

#include <linux/bpf.h>
#include <sys/mman.h>

#include "common/protocol/tracer.h"

int ring_map(int fd, struct ring *ret, struct error *err)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	/* The data appears twice in a row, so a record that wraps around is still in one piece.
	 * Each page takes time to map, and none is read beyond the end of such a record. */
	size_t size = page + RING_SIZE + BPF_RINGBUF_HDR_SZ + MESSAGE_MAX;
	char *producer = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, page);

	if (consumer == MAP_FAILED || producer == MAP_FAILED)
		return fail_errno(err, errno, "cannot map the eBPF ring buffer");
	*ret = (struct ring){
		.fd = fd,
		.consumer = consumer,
		.producer = (void *)producer,
		.data = producer + page,
	};
	return 0;
}

uint64_t ring_end(const struct ring *ring)
{
	return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
}

const void *ring_take(struct ring *ring, size_t *size)
{
	const char *record = ring->data + ring->position % RING_SIZE;
	uint32_t length = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);

	/* The program only uses bpf_ringbuf_output(), so no record is ever discarded. */
	if (length & BPF_RINGBUF_BUSY_BIT)
		return NULL;
	ring->position += BPF_RINGBUF_HDR_SZ + (length + 7) / 8 * 8;
	*size = length;
	return record + BPF_RINGBUF_HDR_SZ;
}

void ring_release(struct ring *ring)
{
	/* A full barrier: the kernel wakes us only if it sees that we have caught up. */
	__atomic_store_n(ring->consumer, ring->position, __ATOMIC_SEQ_CST);
}
