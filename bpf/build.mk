# limen-trace and the BPF program inside it. Without clang or libbpf, limen is built without them.

CLANG ?= clang
BPF_ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
BPF_MISSING := $(strip \
	$(if $(filter x86_64 aarch64,$(BPF_ARCH)),,a port to $(BPF_ARCH)) \
	$(if $(shell $(CLANG) -print-targets 2>/dev/null | grep -w bpf),,clang) \
	$(if $(shell $(CC) $(CPPFLAGS) -E -dM -include bpf/libbpf_version.h -x c /dev/null 2>/dev/null \
		| grep 'LIBBPF_MAJOR_VERSION [1-9]'),$(if \
		$(filter /%,$(shell $(CC) $(LDFLAGS) -print-file-name=libbpf.so)),,libbpf-dev),libbpf-dev (1.0 or later)))

# The BPF target has no system headers, so it borrows those of the machine it is built for.
BPF_INCLUDES = $(shell $(CC) $(CPPFLAGS) -E -v -x c /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|-idirafter \1|p')
BPF_LANGUAGE = -target bpf -std=gnu11 -DTARGET_$(BPF_ARCH) -I. $(BPF_INCLUDES)
TRACE_SOURCES := $(filter-out %.bpf.c,$(wildcard bpf/*.c))

ifeq ($(BPF_MISSING),)
all: $(B)/limen-trace
probes: $(B)/probes/trace-driver
else
.PHONY: without-ebpf
all: without-ebpf
without-ebpf:
	@echo "eBPF was left out, for want of: $(BPF_MISSING). limen works without it."
endif

# -g is what makes clang describe the types, which libbpf needs.
$(B)/obj/bpf/trace.bpf.o: bpf/trace.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_LANGUAGE) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -Wall -Wextra \
		$(if $(WERROR),-Werror) -MMD -MP -c -o $@ $<

$(B)/obj/bpf/object.o: bpf/object.S $(B)/obj/bpf/trace.bpf.o
	$(CC) -DOBJECT='"$(word 2,$^)"' -c -o $@ $<

$(B)/limen-trace: $(call objects,$(TRACE_SOURCES)) $(B)/obj/bpf/object.o $(B)/obj/libpolicy.a
	$(LINK) -o $@ $^ -lbpf -lseccomp -lcap

$(B)/probes/trace-driver: $(B)/obj/tests/tracer/driver.o $(B)/obj/libsupervisor.a $(B)/obj/libpolicy.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)
