# What runs inside the sandbox.

all: $(B)/limen-init $(B)/limen-shim.so $(B)/limen-repeat.so

$(B)/limen-init: $(call objects,$(call sources,shim/init) common/protocol/descriptors.c)
	$(LINK) -static -o $@ $^

# With no libc named, its few symbols bind to whichever one the program has, musl included. Every
# process loads it, so it is laid out in as few mappings as possible.
$(B)/obj/shim/preload/%.o $(B)/obj/shim/repeat/%.o: HARDENING := -fPIC -fvisibility=hidden \
	-fno-stack-protector -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks

$(B)/limen-shim.so: $(call objects,$(call sources,shim/preload))
$(B)/limen-repeat.so: $(call objects,$(call sources,shim/repeat) shim/preload/next.c)
$(B)/limen-shim.so $(B)/limen-repeat.so:
	$(CC) $(CFLAGS) -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,lazy -o $@ $^ -lgcc

# The loader of a 32-bit program would complain on stderr about the real shim. It gets an empty one.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
all: $(B)/compat/limen-shim.so $(B)/compat/limen-repeat.so

$(B)/compat/%.so:
	@mkdir -p $(@D)
	$(CC) -m32 -shared -nostdlib -o $@ -x c /dev/null
endif
