# make install, uninstall and deb. See docs/install.md.

PREFIX ?= /usr/local

# Only bash expands the tilde in `make PREFIX=~/.local`.
prefix := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
quote = '$(subst ','\'',$(1))'
root = $(call quote,$(DESTDIR)$(prefix))

# limen looks for the others beside itself, and shows that whole folder to the sandbox.
PROGRAMS := limen limen-init limen-proxy $(if $(BPF_MISSING),,limen-trace)
PRELOADS := limen-shim.so limen-repeat.so $(if $(filter x86_64,$(BPF_ARCH)),compat/limen-shim.so compat/limen-repeat.so)

# SOURCE:TARGET, the latter under PREFIX/share.
SHARED := docs/man/limen.1:man/man1/limen.1 docs/man/limen-policy.5:man/man5/limen-policy.5 \
	supervisor/cli/completions/limen.bash:bash-completion/completions/limen \
	supervisor/cli/completions/limen.zsh:zsh/site-functions/_limen \
	supervisor/cli/completions/limen.fish:fish/vendor_completions.d/limen.fish

.PHONY: install uninstall deb

# Removing first leaves nothing of another version, and lets running sandboxes keep their files.
install: all uninstall
	@for file in $(PROGRAMS); do install -D -m 755 $(B)/$$file $(root)/libexec/limen/$$file || exit; done
	@for file in $(PRELOADS); do install -D -m 644 $(B)/$$file $(root)/libexec/limen/$$file || exit; done
	@for pair in $(SHARED); do install -D -m 644 $${pair%:*} $(root)/share/$${pair#*:} || exit; done
	@umask 022 && mkdir -p $(root)/bin && ln -s ../libexec/limen/limen $(root)/bin/limen
	@echo Installed $(root)/bin/limen. "'limen doctor' checks this machine, and says how to turn on eBPF."

uninstall: | $(if $(filter install,$(MAKECMDGOALS)),all)
	@$(RM) $(root)/bin/limen $(addprefix $(root)/libexec/limen/,limen limen-init limen-proxy limen-trace \
		limen-shim.so limen-repeat.so compat/limen-shim.so compat/limen-repeat.so)
	@for pair in $(SHARED); do $(RM) $(root)/share/$${pair#*:} || exit; done
	@for folder in limen/compat limen; do \
		[ ! -d $(root)/libexec/$$folder ] || rmdir $(root)/libexec/$$folder || exit; done

deb: all
	@$(RM) -r $(B)/deb
	@$(MAKE) -s install PREFIX=/usr DESTDIR=$(abspath $(B))/deb/debian/limen >/dev/null
	@CC=$(call quote,$(CC)) scripts/deb/build $(B)/deb $(VERSION) $(B)
