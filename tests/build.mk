# Unit tests, built with the sanitizers, and the probe programs that end-to-end tests run.

SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst tests/unit/%.c,$(B)/unit/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))
PROBES := $(patsubst tests/probes/%.c,$(B)/probes/%,$(wildcard tests/probes/*.c))

.PHONY: unit-tests probes
unit-tests: $(UNIT_TESTS)
probes: $(PROBES) $(PROBES:=-static)

$(B)/obj/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c -o $@ $<

$(B)/obj/libsanitized.a: $(patsubst %.c,$(B)/obj/sanitized/%.o,$(SUPERVISOR) $(POLICY) $(UNIT_SUPPORT))
	$(RM) $@ && $(AR) qcs $@ $^

$(B)/unit/%: $(B)/obj/sanitized/tests/unit/%.o $(B)/obj/libsanitized.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) -o $@ $^ $(LIBRARIES) -lcmocka

# gcc's shared UBSan ignores log_path when ASan is loaded too. clang links both statically anyway.
STATIC_SANITIZERS = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)

$(B)/sanitized/limen: $(addprefix $(B)/obj/sanitized/,supervisor/cli/main.o tests/sanitizer_options.o) \
		$(B)/obj/libsanitized.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) $(STATIC_SANITIZERS) -o $@ $^ $(LIBRARIES)

# ThreadSanitizer cannot share a program with ASan.
SANITIZE_THREADS := -O1 -g1 -fsanitize=thread

$(B)/obj/threads/%.o: %.c | $(B)/page_parts.inc $(B)/policy_data.inc
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE_THREADS) -c -o $@ $<

$(B)/sanitized/limen-threads: $(patsubst %.c,$(B)/obj/threads/%.o,$(SUPERVISOR) $(POLICY) \
		supervisor/cli/main.c tests/sanitizer_options.c)
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE_THREADS) -o $@ $^ $(LIBRARIES)

$(B)/probes/%: $(B)/obj/tests/probes/%.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $< -pthread

$(B)/probes/%-static: $(B)/obj/tests/probes/%.o
	@mkdir -p $(@D)
	$(LINK) -static -o $@ $< -pthread

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
probes: $(B)/probes/calls-32 $(B)/probes/surface-32 $(B)/probes/gates-32

$(B)/probes/%-32: tests/probes/%.c common/protocol/calls.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -m32 -idirafter /usr/include/$(shell $(CC) -dumpmachine) -o $@ $<
endif

# Fuzz targets: with libFuzzer for scripts/fuzz, and with a plain main for scripts/test.
FUZZ_TARGETS := $(filter-out replay,$(basename $(notdir $(wildcard tests/fuzz/*.c))))

unit-tests: $(FUZZ_TARGETS:%=$(B)/replay/%)

$(B)/replay/%: $(addprefix $(B)/obj/sanitized/tests/fuzz/,%.o replay.o) $(B)/obj/libsanitized.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) -o $@ $^ $(LIBRARIES)

$(B)/fuzzers/%: $(B)/obj/sanitized/tests/fuzz/%.o $(B)/obj/libsanitized.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)
