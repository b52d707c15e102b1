# Profiles, modules and the catalogue are data files, which are compiled in.

POLICY_DATA := $(sort $(shell find policy/data -type f ! -name 'shipped.*'))

$(B)/policy_data.inc: $(POLICY_DATA) $(sort $(dir $(POLICY_DATA)))
	$(call embed,policy/data/,$(POLICY_DATA))

$(B)/obj/policy/data/shipped.o $(B)/obj/sanitized/policy/data/shipped.o: $(B)/policy_data.inc
