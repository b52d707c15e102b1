# $(call embed,PREFIX,FILES) writes the files to $@ as { name, text } rows, without PREFIX in the name.
define embed
@mkdir -p $(@D)
@for file in $(2); do \
	echo "{ \"$${file#$(1)}\", \"\""; \
	sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; \
	echo "},"; \
done >$@
endef
