/* UDP, and all else that is not TCP, when the network is off or filtered. None of it leaves. */
#pragma once

#include "supervisor/net/state.h"

/* More packets than any of our sockets can hold. */
enum {
	DATAGRAM_BACKLOG = 8192
};

NEVER_NULL struct datagrams *datagrams_new(struct net *net);
void datagrams_free(struct datagrams *datagrams);

/* Answers the call's trap. Borrows fd, the caller's socket. */
void datagrams_handle(struct datagrams *datagrams, const struct net_call *call, int fd);

/* The program that last used this UDP port, or 0. */
program_id datagrams_sender(const struct datagrams *datagrams, uint16_t port);

/* Tells the audit of the packets that one of our sockets had no room for. Call it once. */
void datagrams_count_drops(struct net *net, int fd);

/* Notes who is about to ask the name server through this socket, which may be a TCP one. */
void datagrams_note_asker(struct datagrams *datagrams, int fd, program_id program);
