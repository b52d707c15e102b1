# Profiles, modules and the catalogue are data files, compiled in as { name, text } rows.

POLICY_DATA := $(sort $(shell find policy/data -type f ! -name 'shipped.*'))

# So are the parts of the HTML report.
POLICY_DATA += $(wildcard $(addprefix supervisor/report/page/*.,html css js))

$(B)/policy_data.inc: $(POLICY_DATA) $(sort $(dir $(POLICY_DATA)))
	@mkdir -p $(@D)
	@for file in $(POLICY_DATA); do \
		echo "{ \"$${file#policy/data/}\", \"\""; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; \
		echo "},"; \
	done >$@

$(B)/obj/policy/data/shipped.o $(B)/obj/sanitized/policy/data/shipped.o: $(B)/policy_data.inc
