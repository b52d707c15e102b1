# `make` leaves build/limen runnable in place. See docs/development.md for the other targets.

VERSION := 0.2.0
B ?= build
# Where limen looks for bwrap and diff. Name no folder that a sandbox may be allowed to write.
PROGRAM_PATH ?= /usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wundef \
	-Wvla -Wwrite-strings -Wimplicit-fallthrough $(if $(WERROR),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DLIMEN_VERSION='"$(VERSION)"' \
	-DPROGRAM_PATH='"$(PROGRAM_PATH)"' -I. -I$(B)
HARDENING := -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)
LIBRARIES := -lseccomp -ljansson -levent_core -levent_extra -lnettle -lcap -lresolv -pthread
# Only limen-proxy uses these, so --as-needed keeps them out of limen.
LIBRARIES += -lssl -lcrypto -lhttp_parser

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(B)/obj/%.o,$(1))

POLICY := $(call sources,common policy)
SUPERVISOR := $(filter-out %/main.c,$(call sources,supervisor))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(B)/limen $(B)/limen-proxy

# Each folder's own rules.
include $(wildcard */build.mk)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(HARDENING) -c -o $@ $<

# Else a checkout that is updated and built again would keep its old number.
$(call objects,$(shell grep -rl --include='*.c' LIMEN_VERSION supervisor)): Makefile

$(B)/obj/libpolicy.a: $(call objects,$(POLICY))
	$(RM) $@ && $(AR) rcs $@ $^

$(B)/obj/libsupervisor.a: $(call objects,$(SUPERVISOR))
	$(RM) $@ && $(AR) qcs $@ $^

$(B)/limen: $(B)/obj/supervisor/cli/main.o $(B)/obj/libsupervisor.a $(B)/obj/libpolicy.a
	$(LINK) -o $@ $^ $(LIBRARIES)

$(B)/limen-proxy: $(call objects,$(call sources,supervisor/proxy)) $(B)/obj/libpolicy.a
	$(LINK) -o $@ $^ $(LIBRARIES)

clean:
	$(RM) -r $(B)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
